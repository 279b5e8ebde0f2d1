"""Makes a tiny random COMET model, and prints its scores. It runs in COMET's own environment.

python tiny_comet.py FOLDER SOURCES TRANSLATIONS REFERENCES
"""

import json
import sys
from pathlib import Path

import pytorch_lightning
import sentencepiece
import torch
import transformers
import yaml
from comet.models import RegressionMetric

folder, *files = map(Path, sys.argv[1:])
(encoder := folder / "encoder").mkdir(parents=True)
(folder / "checkpoints").mkdir()
sentencepiece.SentencePieceTrainer.train(
    input=files, model_prefix=encoder / "pieces", vocab_size=60, minloglevel=2
)
tokenizer = transformers.XLMRobertaTokenizerFast(str(encoder / "pieces.model"))
tokenizer.save_pretrained(encoder)
sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
transformers.XLMRobertaConfig(len(tokenizer), num_attention_heads=2, **sizes).save_pretrained(
    encoder
)

torch.manual_seed(0)
model = RegressionMetric(
    pretrained_model=str(encoder), hidden_sizes=[8], load_pretrained_weights=False
)
settings = dict(model.hparams)
(folder / "hparams.yaml").write_text(yaml.safe_dump(settings))
state = {"state_dict": model.state_dict(), "hyper_parameters": settings}
state["pytorch-lightning_version"] = pytorch_lightning.__version__
torch.save(state, folder / "checkpoints/model.ckpt")

rows = zip(*(file.read_text().splitlines() for file in files), strict=True)
samples = [dict(zip(("src", "mt", "ref"), row, strict=True)) for row in rows]
print(json.dumps(model.predict(samples, gpus=0, progress_bar=False).scores))
