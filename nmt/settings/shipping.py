"""What becomes of the selected model."""

from typing import Literal

from nmt.settings.section import Name, Section


class Export(Section):
    """The selected model is always a logged model of its MLflow run, which `mlflow models serve`
    takes. See [Shipping](shipping.md)."""

    ctranslate2: Literal["int8", "int16", "float16", "bfloat16", "float32"] | None = None
    """Convert it, with weights of this type, and score it as the checkpoint `ctranslate2`."""
    register_as: Name | None = None
    """Also add the first seed's to MLflow's registry, as a version of this name."""
