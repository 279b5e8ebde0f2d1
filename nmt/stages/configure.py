"""Make a model folder from a Hugging Face model, with a system's languages and prompt.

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
    if (original / "README.md").exists():  # the model card lists the model's languages
        link_or_copy(original / "README.md", model / "README.md")
    describe(model, architecture, text, given.decoding or Decoding())
    # There are no checkpoints to select among, so the list of their scores is empty.
    write_json(job.output / SCORES, {"scores": []}, FORMAT)
    job.journal.params({"public_model": architecture["origin"]})
