"""The cleaning filters. A filter is a module here and a line in `FILTERS`; they run in that order.

No filter counts words, since Chinese, Japanese and Thai put no spaces between them. The settings
import these modules, so slow libraries are imported where used.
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
