"""The cleaning filters. To add one, write a module here and add a line to `FILTERS`.

Filters run in the order of `FILTERS`. They measure length in characters, since Chinese, Japanese
and Thai put no spaces between words. Import slow libraries inside functions, because the settings
import these modules.
"""

from nmt.filters.base import Filter
from nmt.registry import registry

FILTERS: dict[str, type[Filter]] = registry(
    __name__,
    {
        "length": "length:Length",
        "garbled": "garbled:Garbled",
        "copies": "copies:Copies",
        "letters": "letters:Letters",
        "script": "script:Script",
        "ratio": "ratio:Ratio",
        "numbers": "numbers:Numbers",
        "language": "language:Language",
    },
)
