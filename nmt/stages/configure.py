"""Set a Hugging Face model to a system's languages and prompt. The result is a model folder.

The weights are linked and never loaded, so this is quick however large the model is.
"""

from nmt.models.huggingface.layout import architecture_in, describe, link_network
from nmt.plan.arguments.public import Configure
from nmt.plan.store import FETCHED, FORMAT, MODEL, SCORES
from nmt.settings.decoding import Decoding
from nmt.stages.context import Context
from nmt.storage import link_or_copy, read_json, write_json
from nmt.text.huggingface.pipeline import HuggingFacePipeline


def run(job: Context, given: Configure) -> None:
    original, model = given.model / MODEL, job.output / MODEL
    text = HuggingFacePipeline.of_model(
        original,
        given.name,
        given.languages,
        job.journal.alarm,
        prompt=given.prompt,
        placeholders=given.placeholders,
        protect=given.protect,
        may_add=given.is_start,
    )
    architecture = architecture_in(original)
    if (given.model / FETCHED).exists():
        architecture = {"origin": read_json(given.model / FETCHED, FORMAT)["origin"]} | architecture
    link_network(original, model)
    if (original / "README.md").exists():  # which lists the model's languages
        link_or_copy(original / "README.md", model / "README.md")
    describe(model, architecture, text, given.decoding or Decoding())
    write_json(job.output / SCORES, {"scores": []}, FORMAT)  # it has no checkpoints to choose among
    job.journal.params({"public_model": architecture["origin"]})
