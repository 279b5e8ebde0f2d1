"""A tiny random sentence encoder, laid out as LaBSE is. Equal words get like vectors."""

import json
import string

import torch
import transformers as hf
from safetensors.torch import save_file

WIDTH = 64


def write_encoder(folder, words=(), pooling="mean_tokens"):
    signs = string.ascii_letters + string.digits + string.punctuation
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *signs, *(f"##{s}" for s in signs)]
    vocabulary = {token: i for i, token in enumerate(dict.fromkeys([*tokens, *sorted(words)]))}
    hf.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    network = hf.BertModel(hf.BertConfig(vocab_size=len(vocabulary), hidden_size=WIDTH, **sizes))
    generator = torch.Generator().manual_seed(0)
    for name, weights in sorted(network.named_parameters()):
        if weights.dim() > 1:
            weights.data.normal_(0, 1 if "word_embeddings" in name else 0.05, generator=generator)
    network.save_pretrained(folder)

    modules = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense", "3_N": "Normalize"}
    settings = {
        "modules.json": [
            {"path": path, "type": f"sentence_transformers.models.{kind}"}
            for path, kind in modules.items()
        ],
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
    }
    for name, content in settings.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    dense = {"linear.weight": torch.eye(WIDTH).flip(0), "linear.bias": torch.full([WIDTH], 0.01)}
    save_file(dense, folder / "2_Dense/model.safetensors")
    return folder
