"""The tokens with which multilingual models name languages, such as `deu_Latn` or `>>pob<<`."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

import langcodes
from langcodes import Language

from nmt.languages import language_of

_OPUS_CODES = {"pob": "pt-BR", "zhs": "zh-Hans", "zht": "zh-Hant"}
# For these macrolanguages, NLLB has a variety other than CLDR's default one.
_VARIETIES = {"ps": "pbt", "qu": "quy", "ff": "fuv"}
_SCRIPTS = {"Hang": "Kore"}  # NLLB's `kor_Hang` is ordinary Korean


@dataclass(frozen=True)
class Notation:
    """How one family of models writes a language as a token."""

    pattern: str
    """A regular expression for such a token. Its first group is the language's code."""
    template: str
    """The token for a new language. It may use `{code}`, `{short}`, `{long}` and `{script}`."""

    def codes(self, tokens: Iterable[str]) -> dict[str, str]:
        """Map each of the tokens that use this notation to its language code."""
        matches = map(re.compile(self.pattern).fullmatch, tokens)
        return {found[0]: found[1] for found in matches if found}

    def new_token(self, wanted: str) -> str:
        if (language := language_of(wanted)) is None:  # a name of the user's own
            return self.template.format(code=wanted, short=wanted, long=wanted, script="Zyyy")
        return self.template.format(
            code=str(language).replace("-", "_"),
            short=language.language,
            long=language.to_alpha3(),
            script=language.maximize().script,
        )


NLLB = Notation(r"([a-z]{3}_[A-Z][a-z]{3})", "{long}_{script}")
M2M100 = Notation(r"__([a-z]{2,3}(?:_\w+)?)__", "__{code}__")
MBART = Notation(r"((?!zh_)[a-z]{2,3}(?=_[A-Z]{2}$)|zh_[A-Z]{2})(?:_[A-Z]{2})?", "{short}_XX")
MADLAD = Notation(r"<2([a-z]{2,3}(?:[_-]\w+)?)>", "<2{code}>")
MARIAN = Notation(r">>(\w+)<<", ">>{code}<<")


def token_for(wanted: str, codes: dict[str, str]) -> str | None:
    """The token that best fits the language `wanted`, or None. `codes` maps tokens to their codes.

    The token must be for the same script. One for the same region is preferred.
    """
    if (language := language_of(wanted)) is None:
        return next((token for token, code in codes.items() if code == wanted), None)
    known = {token: _language(code) for token, code in codes.items()}
    same = {t: other for t, other in known.items() if other and other.language == language.language}
    if not same and language.language in _VARIETIES:
        variety = language.update_dict({"language": _VARIETIES[language.language]})
        return token_for(str(variety), codes)
    fitting = {token: other for token, other in same.items() if _script(other) == _script(language)}
    if not fitting and len(same) == 1 and not (language.script or language.territory):
        return next(iter(same))

    def rank(token: str) -> tuple[bool, ...]:
        other = fitting[token]
        spelled = codes[token].casefold() == wanted.replace("-", "_").casefold()
        region = other.territory
        # Twi and Akan count as one language, and NLLB has a code for each.
        is_twi = codes[token].startswith("tw") and wanted.casefold().startswith("tw")
        has_script = other.script not in (None, *_SCRIPTS)
        return spelled, is_twi, region == language.territory, region is None, has_script

    return max(sorted(fitting), key=rank, default=None)


def fits(wanted: str, code: str) -> bool:
    """Whether a model's language `code` can be used for the language `wanted`."""
    return token_for(wanted, {code: code}) is not None


def nearest(wanted: str, codes: Iterable[str], count: int = 5) -> str:
    """For a message: the codes closest to `wanted`, by relatedness and then by spelling."""
    language = language_of(wanted)

    def distance(code: str) -> tuple[bool, int, float]:
        other = _language(code)
        spelling = -difflib.SequenceMatcher(None, wanted.casefold(), code[:3].casefold()).ratio()
        if not (language and other):
            return True, 0, spelling
        related = min(80, langcodes.tag_distance(language, other))  # 80 and more is unrelated
        return other.language != language.language, related, spelling

    closest = sorted(sorted(set(codes)), key=distance)[:count]
    return ", ".join(f"{code} ({name_of(code)})" for code in closest)


def name_of(code: str) -> str:
    """A language's name in English, for a prompt or a message."""
    language = _language(code)
    return language.display_name() if language else code


def is_one_language(code: str) -> bool:
    """Whether a code names one language, unlike the groups `ROMANCE`, `gmw`, `mul` and `en+de`."""
    language = _language(code)
    is_code = re.fullmatch(r"[a-z]{2,3}([_-]\w+)?", code)
    return bool(is_code and language and "language" not in language.display_name())


def _script(language: Language) -> str:
    script = str(language.maximize().script)
    return _SCRIPTS.get(script, script)


def _language(code: str) -> Language | None:
    return language_of(_OPUS_CODES.get(code, code))
