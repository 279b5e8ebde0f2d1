"""Search and scoring."""

import shlex
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from nmt.metrics import METRICS
from nmt.settings.section import Auto, Count, Name, NonNegative, OneOrMore, Positive, Section

Beam = Annotated[int, Field(ge=1, le=128)]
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
    """How dev and test sets are translated. The model folder keeps these as its defaults."""

    operational = frozenset({"batch_tokens"})

    method: Method = "beam"
    """The search. `top_k` samples among the likeliest tokens only. `mbr`, minimum Bayes risk,
    samples in the same way and takes the sample with the highest mean chrF against all of them."""
    beam: Beam = 5
    """Number of hypotheses that beam search keeps."""
    length_penalty: NonNegative = 1.0
    """Hypotheses are ranked by log-probability ÷ length to this power."""
    top_k: Count = 10
    """Number of the likeliest tokens that `top_k` and `mbr` sample from."""
    temperature: Positive = 1.0
    """Divides the logits before sampling."""
    samples: Annotated[int, Field(ge=2, le=1024)] = 32
    """Number of candidate translations that `mbr` samples."""
    max_length_ratio: NonNegative = 2.0
    """Output stops at this many subwords per source subword, plus `max_length_margin`."""
    max_length_margin: Count = 10
    """Subwords that an output may have beyond `max_length_ratio`."""
    max_source_length: Count = 512
    """A longer source is cut to this many subwords, with a warning."""
    replace_unknown: bool = False
    """With a vocabulary of words, put the most attended source word in place of an unknown one."""
    corrections: Auto[bool] = None
    """[Correct](how-to/localisation.md#what-is-corrected) the codes, numbers, case and loops that a
    model gets wrong. `auto` does so between two languages, but not for data to text or segmented
    text."""
    batch_tokens: Auto[Count] = None
    """Size of a batch, in source tokens × hypotheses. It is halved when memory runs out."""

    def unused(self) -> dict[str, str]:
        return dict.fromkeys(options_unused_by(self.method), f"with `method: {self.method}`")

    def longest_output(self, source_length: int) -> int:
        """The most subwords that the translation of a source of this length may have."""
        return int(self.max_length_ratio * source_length + self.max_length_margin)


class Scoring(Section):
    """How translations are scored: detokenised, and against all references."""

    metrics: OneOrMore[AnyMetric] = Field(default=["bleu", "chrf"], min_length=1)
    """The metrics to compute, to which `validation.metric` is added. Those that are not sacreBLEU's
    compare BLEU's tokens, and take each sentence's nearest reference. `comet` is a
    [neural metric](how-to/compare-systems.md#neural-metrics)."""
    comet_model: Auto[str] = None
    """COMET's weights: `hf:owner/name`, or a folder with `hparams.yaml` and
    `checkpoints/model.ckpt`. `auto` is `hf:Unbabel/wmt22-comet-da`."""
    commands: dict[Name, str] | None = None
    """Metrics of your own, by name, where higher is better. Each is a command that takes the files
    `{translation}`, `{reference}` and `{source}`, and prints a number for each sentence."""
    tokenizer: Auto[BleuTokenizer] = None
    """BLEU's tokeniser. `auto` is `zh`, `ja-mecab` or `ko-mecab` for those languages, `char` for
    Thai, Lao, Khmer, Burmese and Tibetan, and else `13a`."""
    lowercase: bool = False
    """Ignore case. TER always does."""
    rejoin: Auto[bool] = None
    """Join subwords in the references. `auto` does so with `tokenization: {method: segmented}`."""

    @field_validator("commands")
    @classmethod
    def _are_commands(cls, commands: dict[str, str]) -> dict[str, str]:
        for name, command in commands.items():
            if name in (*METRICS, "loss", "overlap"):
                raise ValueError(f"{name!r} is a metric already. Give yours another name")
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
        """These settings without COMET and the commands, each of which is a job of its own."""
        metrics = [name for name in self.metrics if name != COMET] or ["bleu"]
        return self.model_copy(update={"metrics": metrics, "commands": None, "comet_model": None})

    def with_metric(self, name: str) -> "Scoring":
        """These settings with one more metric, unless it is `loss`, which is no score of a text."""
        return self.model_copy(
            update={"metrics": [m for m in dict.fromkeys([*self.metrics, name]) if m != "loss"]}
        )

    def for_another_language(self) -> "Scoring":
        """These settings, with the tokeniser back at `auto` if it is for particular languages."""
        general = self.tokenizer in ("13a", "intl", "none")
        return self if general else self.model_copy(update={"tokenizer": None})
