"""Loading a Hugging Face model's weights, and checking that nmt computes its outputs correctly."""

from pathlib import Path
from typing import Any

import torch

from nmt.data.batch import pad
from nmt.errors import UserError, first_line
from nmt.models.huggingface.decoder_only import DecoderOnly
from nmt.models.huggingface.encoder_decoder import EncoderDecoder
from nmt.models.huggingface.network import HuggingFaceNetwork
from nmt.models.positions import sinusoids
from nmt.precision import mixed_precision
from nmt.settings.public import family_of, read_config
from nmt.text.huggingface import OFFSET
from nmt.text.huggingface.library import transformers
from nmt.text.huggingface.pipeline import HuggingFacePipeline
from nmt.text.vocabulary import BOS

# Model families name their dropout differently. nmt sets the first of these that a model has.
_DROPOUTS = ("dropout", "dropout_rate", "resid_pdrop", "attention_dropout")
_MARIAN_POSITIONS = 4096


def load_network(
    folder: Path, text: HuggingFacePipeline, dtype: torch.dtype | str, dropout: float | None = None
) -> HuggingFaceNetwork:
    """Load the network in `folder`, with all weights frozen.

    `dtype="auto"` keeps the stored type.
    """
    library, is_decoder_only = (
        transformers(),
        family_of(read_config(folder), folder) == "decoder_only",
    )
    kind = library.AutoModelForCausalLM if is_decoder_only else library.AutoModelForSeq2SeqLM
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        config = library.AutoConfig.from_pretrained(folder, **safely)
        if dropout is not None:
            setattr(config, next((n for n in _DROPOUTS if hasattr(config, n)), "dropout"), dropout)
        for side in ("encoder", "decoder"):  # under FSDP, all workers must run the same layers
            if hasattr(config, f"{side}_layerdrop"):
                setattr(config, f"{side}_layerdrop", 0.0)
        model, report = kind.from_pretrained(
            folder, config=config, dtype=dtype, output_loading_info=True, **safely
        )
    except Exception as error:  # transformers' errors have no common base class
        cause = first_line(error)
        raise UserError(
            f"The model in {folder} cannot be loaded ({cause}). Check that the folder is "
            "complete, or upgrade transformers."
        ) from None
    if missing := sorted(report["missing_keys"]):  # these would silently stay random
        raise UserError(f"The weights in {folder} lack {missing[0]}. Copy the whole model again.")
    if model.get_input_embeddings().weight is not model.get_output_embeddings().weight:
        # transformers marks every T5 model as having tied embeddings. Adding a token would then
        # overwrite the output layer of MADLAD or mT5 with the input embeddings.
        model.config.tie_word_embeddings = False
    if config.model_type == "marian":
        _extend_sinusoids(model)
    _add_tokens(model.requires_grad_(False), text)
    return (DecoderOnly if is_decoder_only else EncoderDecoder)(model, text).eval()


@torch.no_grad()
def check_against_transformers(network: HuggingFaceNetwork) -> None:
    """Raise an error if nmt's decoding step gives other logits than `transformers` does."""
    source, target = network.text.encode_pair("a", "b")
    target, device = target[:1], network.model.device
    narrowest = min((p.dtype for p in network.parameters()), key=lambda dtype: dtype.itemsize)
    with mixed_precision(device, str(narrowest).removeprefix("torch.")):
        try:
            decoder = network.encode(pad([source]).to(device), 1)
            for token in (BOS, *target):
                ours = network.logits(decoder.step(torch.tensor([[token]], device=device)))[0, 0]
            theirs = network.own_logits(source, [i - OFFSET for i in target]).float()
            agrees = bool((ours - theirs).abs().max() <= 0.1 * theirs.abs().max())
        except (AttributeError, TypeError):
            agrees = False
    if not agrees:
        raise UserError(
            f"nmt cannot run models of the type {network.model.config.model_type}: its predictions "
            "differ from those of transformers. Use the model through `command` instead, which "
            "runs a program of your own to translate."
        )


def _extend_sinusoids(model: Any) -> None:
    """Extend Marian's 512 stored positions, since a long line or its translation may need more."""
    for stack in (model.get_encoder(), model.get_decoder()):
        stored = stack.embed_positions.weight
        more = sinusoids(torch.arange(_MARIAN_POSITIONS), stored.size(1))[len(stored) :]
        stored.data = torch.cat([stored.data, more.to(stored.dtype)])


def _add_tokens(model: Any, text: HuggingFacePipeline) -> None:
    """Add an embedding for each new language: the mean of those of the model's own languages."""
    if text.size > model.get_input_embeddings().num_embeddings:
        rows = model.get_input_embeddings().num_embeddings
        model.resize_token_embeddings(text.size, mean_resizing=False).requires_grad_(False)
        for layer in (model.get_input_embeddings(), model.get_output_embeddings()):
            layer.weight[rows:] = 0
    for layer in (model.get_input_embeddings(), model.get_output_embeddings()):
        for new, known in text.new_tokens.items():
            layer.weight[new] = layer.weight[known].mean(0)
