"""Settings for decoding and for scoring translations."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from nmt.metrics import METRICS
from nmt.settings.section import Auto, Count, Name, NonNegative, OneOrMore, Positive, Section

MAX_BEAM = 128
Beam = Annotated[int, Field(ge=1, le=MAX_BEAM)]
Method = Literal["beam", "greedy", "sampling", "top_k", "mbr"]
BleuTokenizer = Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"]
if TYPE_CHECKING:
    MetricName = str
    MetricOrLoss = str
    AnyMetric = str
else:
    MetricName, MetricOrLoss = Literal[*METRICS], Literal[*METRICS, "loss"]
    AnyMetric = Literal[*METRICS, "comet"]
COMET, COMET_MODEL = "comet", "hf:Unbabel/wmt22-comet-da"
SEARCH_OPTIONS = {
    "beam": {"beam"},
    "greedy": set(),
    "sampling": {"temperature"},
    "top_k": {"temperature", "top_k"},
    "mbr": {"temperature", "top_k", "samples"},
}


def options_unused_by(method: str) -> list[str]:
    return sorted(set().union(*SEARCH_OPTIONS.values()) - SEARCH_OPTIONS[method])


class Decoding(Section):
    """How the dev and test sets are translated. These settings are also saved in the model folder,
    as the defaults of `nmt translate`."""

    operational = frozenset({"batch_tokens"})

    method: Method = "beam"
    """The search algorithm. `top_k` samples among the likeliest tokens only. `mbr` (minimum Bayes
    risk) draws samples in the same way, and picks the one with the highest mean chrF against all
    the samples."""
    beam: Beam = 5
    """Beam size for beam search."""
    length_penalty: Annotated[float, Field(ge=0, le=100)] = 1.0
    """Exponent of the length normalisation. Hypotheses are ranked by their log-probability divided
    by their length to this power, so a higher value favours longer translations."""
    top_k: Count = 10
    """Number of the likeliest tokens that `top_k` and `mbr` sample from."""
    temperature: Positive = 1.0
    """Sampling temperature. The logits are divided by it."""
    samples: Annotated[int, Field(ge=2, le=1024)] = 32
    """Number of candidate translations that `mbr` samples."""
    max_length_ratio: NonNegative = 2.0
    """Limits a translation's length: it may have this many subwords for each source subword, plus
    `max_length_margin`."""
    max_length_margin: Count = 10
    """Number of subwords that are added to the length limit from `max_length_ratio`."""
    max_source_length: Count = 512
    """Longest source, in subwords. A longer one is truncated, with a warning."""
    replace_unknown: bool = False
    """Replace each unknown word in the output by the source word that received the most attention.
    This needs `subwords: {method: word}`."""
    corrections: Auto[bool] = None
    """[Correct](how-to/localisation.md#what-is-corrected) a model's mistakes in inline
    codes, numbers and letter case, and its repetition loops. `auto` is on for translation
    between two languages. It is off for other tasks, such as data-to-text generation, and
    with `tokenization: {method: segmented}`."""
    batch_tokens: Auto[Count] = None
    """Batch size, counted as source tokens × hypotheses per sentence. It is halved automatically
    when memory runs out."""

    def unused(self) -> dict[str, str]:
        return dict.fromkeys(options_unused_by(self.method), f"with `method: {self.method}`")

    def options(self) -> dict[str, Any]:
        """These settings as keyword arguments for `Translator`, without the unused ones."""
        return self.model_dump(exclude=set(self.unused()))

    def longest_output(self, source_length: int) -> int:
        """The most subwords that the translation of a source of this length may have."""
        return int(self.max_length_ratio * source_length + self.max_length_margin)


class Scoring(Section):
    """How translations are scored. Scores are computed on detokenised text, against all
    references."""

    metrics: OneOrMore[AnyMetric] = Field(default=["bleu", "chrf"], min_length=1)
    """The metrics to compute. `validation.metric` is always added. The metrics that do not come
    from sacreBLEU use BLEU's tokenisation, and score each sentence against its closest reference.
    `comet` is a [neural metric](how-to/compare-systems.md#neural-metrics)."""
    comet_model: Auto[str] = None
    """COMET's weights: `hf:owner/name`, or a folder with `hparams.yaml` and
    `checkpoints/model.ckpt`. `auto` is `hf:Unbabel/wmt22-comet-da`."""
    commands: dict[Name, str] | None = None
    """Your own metrics, as a command for each name. In the command, `{translation}`, `{reference}`
    and `{source}` are replaced by file names. It must print one number for each sentence, where
    higher is better."""
    tokenizer: Auto[BleuTokenizer] = None
    """BLEU's tokeniser. `auto` is `zh`, `ja-mecab` or `ko-mecab` for those languages, `char` for
    Thai, Lao, Khmer, Burmese and Tibetan, and else `13a`."""
    lowercase: bool = False
    """Ignore case. TER always does."""
    rejoin: Auto[bool] = None
    """Join the subwords of the references into words before scoring. `auto` is on with
    `tokenization: {method: segmented}`."""

    @field_validator("commands")
    @classmethod
    def _are_commands(cls, commands: dict[str, str]) -> dict[str, str]:
        for name, command in commands.items():
            if name in (*METRICS, "loss", "overlap"):
                raise ValueError(
                    f"{name!r} is the name of a built-in metric. Give yours another name"
                )
            if not any("{translation}" in word for word in shlex.split(command)):
                raise ValueError(f"the command of {name!r} must take the file {{translation}}")
        return commands

    @model_validator(mode="after")
    def _has_one_comet(self) -> Self:
        if COMET in self.metrics and COMET in (self.commands or ()):
            raise ValueError("has `comet` both under `metrics` and under `commands`. Remove one")
        return self

    def unused(self) -> dict[str, str]:
        return {} if COMET in self.metrics else {"comet_model": "without the metric `comet`"}

    def without_programs(self) -> "Scoring":
        """A copy without COMET and `commands`, which are computed by separate jobs."""
        metrics = [name for name in self.metrics if name != COMET] or ["bleu"]
        return self.model_copy(update={"metrics": metrics, "commands": None, "comet_model": None})

    def with_metric(self, name: str) -> "Scoring":
        """A copy with one more metric. `loss` is left out, since it does not score a text."""
        return self.model_copy(
            update={"metrics": [m for m in dict.fromkeys([*self.metrics, name]) if m != "loss"]}
        )

    def for_another_language(self) -> "Scoring":
        """A copy in which a language-specific BLEU tokeniser is reset to `auto`."""
        general = self.tokenizer in ("13a", "intl", "none")
        return self if general else self.model_copy(update={"tokenizer": None})
