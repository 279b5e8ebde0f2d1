"""Tiny random models of the real classes, in folders laid out as the published ones are."""

import io
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import sentencepiece
import tokenizers
import torch
import transformers as hf

from nmt.corpus.files import InputFile, sha256_of
from nmt.settings.languages import Languages
from tests.toy import EN_DE, run_stage

hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()

FAMILIES = ("nllb", "m2m100", "mbart50", "mbart25", "t5", "madlad", "marian", "llama")
REQUEST = "Translate from English to German. Give only the translation.\n\n"
CHAT = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
_BART_SIZES = {"d_model": 16, "init_std": 0.4} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 2, "attention_heads": 2, "ffn_dim": 24}.items()
}


@dataclass
class Tiny:
    """A model with the way that its own documentation translates English into German."""

    folder: Path
    prefix: str = ""
    languages: dict = field(default_factory=dict)
    """Arguments of the tokeniser."""
    code: dict = field(default_factory=dict)
    """The argument of `generate` that names the target language, with its token."""

    def load(self, folder=None):
        folder = folder or self.folder
        is_chat = (folder / "chat_template.jinja").exists()
        kind = hf.AutoModelForCausalLM if is_chat else hf.AutoModelForSeq2SeqLM
        return hf.AutoTokenizer.from_pretrained(folder, **self.languages), kind.from_pretrained(
            folder
        )

    def code_ids(self, tokenizer):
        return {name: tokenizer.convert_tokens_to_ids(token) for name, token in self.code.items()}

    def inputs(self, tokenizer, line, answer="German:"):
        if not tokenizer.chat_template:
            return tokenizer(self.prefix + line, return_tensors="pt")
        chat = [{"role": "user", "content": REQUEST + line}]
        text = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        return tokenizer(text + answer, return_tensors="pt")

    def generate(self, lines, length, folder=None, answer="German:", **options):
        """Greedy output of `length` tokens at most, without control tokens, as one line."""
        tokenizer, model = self.load(folder)
        code = self.code_ids(tokenizer)
        forced, end = "forced_bos_token_id" in code, tokenizer.eos_token_id
        controls = {i for t, i in tokenizer.get_vocab().items() if t.startswith((">>", "<2"))}
        controls |= {*tokenizer.all_special_ids, *range(len(tokenizer), model.config.vocab_size)}
        controls -= {end, tokenizer.unk_token_id}
        outputs = []
        for line in lines:
            inputs = self.inputs(tokenizer, line, answer)
            skipped = 1 if model.config.is_encoder_decoder else inputs.input_ids.size(1)

            def allowed(_, ids, start=skipped + forced):
                if len(ids) < start:
                    return [*code.values()]
                never = controls | ({end, *_line_ends(tokenizer)} if len(ids) == start else set())
                return [i for i in range(model.config.vocab_size) if i not in never]

            ids = model.generate(
                **inputs,
                **code,
                **options,
                max_new_tokens=length + forced,
                prefix_allowed_tokens_fn=allowed,
                forced_eos_token_id=None,
            )
            text = tokenizer.decode(ids[0, skipped:], skip_special_tokens=True)
            outputs.append(" ".join(text.strip().split("\n")[0].replace("\ufffd", "").split()))
        return outputs

    def configured(self, folder, directions=(EN_DE,), **arguments):
        """The model folder that the stages `fetch` and `configure` make of it."""
        files = {f.name: _input(f) for f in self.folder.iterdir()}
        run_stage("fetch", folder / "fetched", folder=self.folder, files=files)
        given = {
            "model": folder / "fetched",
            "name": "tiny",
            "languages": Languages.exactly(directions),
        }
        run_stage("configure", folder / "configured", **given, **arguments)
        return folder / "configured/model"


def build(family, folder, lines):
    """`lines` are the text from which its subwords are learnt."""
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    lines = [*lines, "translate English to German: [X1] [X2] [BT]", REQUEST]
    tiny, tokenizer, model = globals()[f"_{family}"](folder, lines)
    with torch.no_grad():  # or a random model would repeat one token, whatever the source
        for name, weight in model.named_parameters():
            weight *= 20 if name.endswith("EncDecAttention.o.weight") else 1
            weight *= 3 if name.endswith("encoder_attn.out_proj.weight") else 1
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return tiny


def _nllb(folder, lines):
    bpe = tokenizers.SentencePieceBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    bpe.train_from_iterator(lines, vocab_size=200, special_tokens=special, show_progress=False)
    learnt = json.loads(bpe.to_str())["model"]
    tokenizer = hf.NllbTokenizer(vocab=learnt["vocab"], merges=[*map(tuple, learnt["merges"])])
    config = hf.M2M100Config(vocab_size=len(tokenizer) + 2, **_BART_SIZES)
    tiny = Tiny(folder, "", {"src_lang": "eng_Latn"}, {"forced_bos_token_id": "deu_Latn"})
    return tiny, tokenizer, hf.M2M100ForConditionalGeneration(config)


def _m2m100(folder, lines):
    pieces = _sentencepiece(lines, spm := folder / "sentencepiece.bpe.model")
    vocabulary = _write_vocabulary(folder, ["<s>", "<pad>", "</s>", "<unk>", *dict(pieces)])
    tokenizer = hf.M2M100Tokenizer(vocabulary, str(spm))
    tokenizer.add_tokens([*tokenizer.lang_token_to_id], special_tokens=True)
    config = hf.M2M100Config(vocab_size=len(pieces) + 112, **_BART_SIZES)
    tiny = Tiny(folder, "", {"src_lang": "en", "tgt_lang": "de"}, {"forced_bos_token_id": "__de__"})
    return tiny, tokenizer, hf.M2M100ForConditionalGeneration(config)


def _mbart50(folder, lines):
    tiny = Tiny(folder, "", {"src_lang": "en_XX"}, {"forced_bos_token_id": "de_DE"})
    return tiny, *_mbart(hf.MBart50Tokenizer, lines, decoder_start_token_id=2)


def _mbart25(folder, lines):
    tiny = Tiny(folder, "", {"src_lang": "en_XX"}, {"decoder_start_token_id": "de_DE"})
    return tiny, *_mbart(hf.MBartTokenizer, lines)


def _mbart(kind, lines, **settings):
    special = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
    codes = [(code, 0.0) for code in sys.modules[kind.__module__].FAIRSEQ_LANGUAGE_CODES]
    tokenizer = kind(
        bos_token="<s>", vocab=[*special, *_sentencepiece(lines), *codes, ("<mask>", 0.0)]
    )
    config = hf.MBartConfig(
        vocab_size=len(tokenizer), normalize_before=True, **_BART_SIZES, **settings
    )
    return tokenizer, hf.MBartForConditionalGeneration(config)


def _t5(folder, lines):
    tasks = {"translation_en_to_de": {"prefix": "translate English to German: "}}
    return Tiny(folder, "translate English to German: "), *_t5_with(
        [], lines, task_specific_params=tasks
    )


def _madlad(folder, lines):
    codes = ["<2de>", "<2en>", "<2pt>", "<2zh>", "<2zh_Hant>"]
    settings = {"tie_word_embeddings": False, "feed_forward_proj": "gated-gelu"}
    return Tiny(folder, "<2de> "), *_t5_with(codes, lines, **settings)


def _t5_with(codes, lines, **settings):
    first = [(token, 0.0) for token in ("<pad>", "</s>", "<unk>", *codes)]
    tokenizer = hf.T5Tokenizer(vocab=[*first, *_sentencepiece(lines)], extra_ids=0)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_layers": 2, "num_heads": 2}
    config = hf.T5Config(
        vocab_size=len(tokenizer) + 3, decoder_start_token_id=0, **sizes, **settings
    )
    return tokenizer, hf.T5ForConditionalGeneration(config)


def _marian(folder, lines):
    pieces = ["</s>", "<unk>", ">>deu<<", ">>nld<<", ">>por<<", ">>pob<<", ">>cmn_Hans<<"]
    for side, part in (("source", lines[::2]), ("target", lines[1::2])):
        pieces += dict(_sentencepiece([*part, *lines[-2:]], folder / f"{side}.spm"))
    vocabulary = _write_vocabulary(folder, [*dict.fromkeys(pieces), "<pad>"])
    files = str(folder / "source.spm"), str(folder / "target.spm"), vocabulary
    tokenizer = hf.MarianTokenizer(*files, source_lang="en", target_lang="mul")
    pad = tokenizer.pad_token_id
    config = hf.MarianConfig(
        vocab_size=pad + 1,
        activation_function="swish",
        scale_embedding=True,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=0,
        **_BART_SIZES,
    )
    model = hf.MarianMTModel(config)
    model.final_logits_bias.normal_(std=0.1)
    return Tiny(folder, ">>deu<< "), tokenizer, model


def _llama(folder, lines):
    bpe = tokenizers.ByteLevelBPETokenizer()
    special = ["<|start|>", "<|end|>"]
    bpe.train_from_iterator(lines, vocab_size=400, special_tokens=special, show_progress=False)
    tokenizer = hf.TokenizersBackend(
        tokenizer_object=bpe._tokenizer,
        bos_token=special[0],
        eos_token=special[1],
        chat_template=CHAT,
    )
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2}
    config = hf.LlamaConfig(
        vocab_size=len(tokenizer),
        num_attention_heads=2,
        num_key_value_heads=1,
        initializer_range=0.4,
        bos_token_id=0,
        eos_token_id=1,
        **sizes,
    )
    return Tiny(folder), tokenizer, hf.LlamaForCausalLM(config)


def _sentencepiece(lines, path=None):
    """The pieces with their scores, without the control symbols."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=120,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    if path:
        path.write_bytes(model.getvalue())
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(learnt.id_to_piece(i), learnt.get_score(i)) for i in range(3, len(learnt))]


def _write_vocabulary(folder, tokens):
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    return str(folder / "vocab.json")


def _line_ends(tokenizer):
    return [i for token, i in tokenizer.get_vocab().items() if "Ċ" in token]


def _input(file):
    return InputFile(path=file, origin=str(file), sha256=sha256_of(file))
