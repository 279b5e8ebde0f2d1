"""What becomes of the selected model."""

from typing import Literal

from nmt.settings.section import Name, Section


class Export(Section):
    """The selected model is always a logged model of its MLflow run, which `mlflow models serve`
    takes. See [Shipping](how-to/ship-a-model.md)."""

    ctranslate2: Literal["int8", "int16", "float16", "bfloat16", "float32"] | None = None
    """Convert it, with weights of this type, and score it as the checkpoint `ctranslate2`."""
    shortlist: bool | None = None
    """Give the export a lexical shortlist, which is learnt from the training pairs. The search then
    scores only the likely translations of its sources' subwords, which is faster."""
    register_as: Name | None = None
    """Also add the first seed's to MLflow's registry, as a version of this name."""

    def unused(self) -> dict[str, str]:
        return (
            {"shortlist": "without `ctranslate2`"}
            if self.shortlist and not self.ctranslate2
            else {}
        )
