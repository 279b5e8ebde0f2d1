"""The families of network that `model.architecture` chooses among, described without torch.

A family is a module here and a line in `FAMILIES`. Its network is made by the function `build` in
the module of `nmt.models` that has the family's name.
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
