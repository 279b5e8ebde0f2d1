from collections import Counter
from collections.abc import Sequence
from functools import partial

from nmt.filters.base import Check, Filter, Sample, Sides
from nmt.filters.script_detection import check_not_swapped, fits, script_of
from nmt.languages import base_language, language_of

_MIXED = 0.03  # warn if this share of a side's lines is in another script


class Script(Filter):
    """A side is not in the script that its language code specifies, as in `sr-Latn` or `zh-Hant`.
    If the code specifies no script, a mixture of scripts only causes a warning. If each side is in
    the other language's script, the run stops with an error that source and target are swapped."""

    def check_for(self, sample: Sample) -> Check | None:
        check_not_swapped(sample.languages, sample.rows)
        stated = [getattr(language_of(code), "script", None) for code in sample.languages]
        for side, script in enumerate(stated):
            if not script:
                _warn_of_mixture(sample, side)
        return partial(_is_in_another_script, stated) if any(stated) else None


def _is_in_another_script(stated: Sequence[str | None], sides: Sides) -> bool:
    return any(s and not fits(script_of(sides.plain, side), s) for side, s in enumerate(stated))


def _warn_of_mixture(sample: Sample, side: int) -> None:
    found = Counter(filter(None, (script_of(row, side) for row in sample.rows)))
    if not found or not language_of(language := sample.languages[side]):
        return
    main = next((script for script, _ in found.most_common() if script != "Hani"), "Hani")
    others = Counter({script: n for script, n in found.items() if not fits(script, main)})
    if others.total() >= _MIXED * len(sample.rows):
        other, code = others.most_common(1)[0][0], base_language(language)
        sample.warnings.append(
            f"WARNING: the text given as {language} mixes scripts: most is in {main}, but "
            f"{others.total() / len(sample.rows):.0%} of it is in {other} or another script. A "
            f"model trained on it would mix them too. To keep only {main}, write the language as "
            f"{code}-{main}."
        )
