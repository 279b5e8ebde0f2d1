"""The settings and presets of each network family that `model.architecture` can name.

Nothing here imports torch. To add a family, write a module here and add a line to `FAMILIES`. Its
network is built by the function `build` in the module of the same name in `nmt.models`.
"""

from nmt.architectures.base import Family
from nmt.registry import registry

FAMILIES: dict[str, type[Family]] = registry(
    __name__,
    {
        "transformer": "transformer:Transformer",
        "recurrent": "recurrent:Recurrent",
    },
)
