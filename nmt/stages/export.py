"""Convert the selected model for CTranslate2."""

from nmt.data.binarized import read_binarized
from nmt.data.shortlist import SentencePairs, Shortlist, learn_shortlist
from nmt.direction import Direction
from nmt.models.ctranslate2 import export, export_hugging_face
from nmt.models.folder import TranslationModel
from nmt.models.huggingface.layout import is_hugging_face
from nmt.plan.arguments.training import Export, TrainingCorpus
from nmt.plan.store import MODEL
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline


def run(job: Context, given: Export) -> None:
    if is_hugging_face(model := given.selection / MODEL):
        export_hugging_face(model, given.weights, job.output / MODEL)
    else:
        loaded = TranslationModel.load(model)
        shortlist = _shortlist(given.shortlist, loaded.text) if given.shortlist else None
        export(loaded, given.weights, job.output / MODEL, shortlist)
    job.journal.metrics({"bytes": (job.output / MODEL / "model.bin").stat().st_size})


def _shortlist(corpora: list[TrainingCorpus], text: TextPipeline) -> Shortlist:
    """Learn the lexical shortlist, for both directions if a bilingual model has learnt both."""
    directions: dict[Direction, list[SentencePairs]] = {}
    for corpus in corpora:
        has_both = text.tag is not None and not text.languages.are_many
        for direction in [corpus.direction, *[corpus.direction.opposite] * has_both]:
            shards = (read_binarized(folder) for folder in corpus.binarized)
            arranged = (direction.arrange(shard, corpus.stored) for shard in shards)
            directions.setdefault(direction, []).extend(arranged)
    return learn_shortlist([*directions.values()], text.target.vocabulary)
