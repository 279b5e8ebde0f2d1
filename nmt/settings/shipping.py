"""Settings for exporting and registering the selected model."""

from typing import Literal

from nmt.settings.section import Name, Section


class Export(Section):
    """Exports the selected model for deployment. With or without these settings, the model is
    logged to its MLflow run, from where `mlflow models serve` can serve it. See
    [Shipping](how-to/ship-a-model.md)."""

    ctranslate2: Literal["int8", "int16", "float16", "bfloat16", "float32"] | None = None
    """Convert the model for CTranslate2, with weights of this type. The converted model is scored
    too, under the checkpoint name `ctranslate2`."""
    shortlist: bool | None = None
    """Add a lexical shortlist, learnt from the training pairs, to the CTranslate2 export. Decoding
    then scores only the likely translations of the source's subwords, which is faster."""
    register_as: Name | None = None
    """Add the first seed's model to MLflow's model registry, as a new version under this name."""

    def unused(self) -> dict[str, str]:
        return (
            {"shortlist": "without `ctranslate2`"}
            if self.shortlist and not self.ctranslate2
            else {}
        )
