"""Language codes as people write them."""

import langcodes


def base_language(code: str) -> str:
    """The shortest code of the language: `de` for `DE`, `de_AT` or `deu`; `zh` for `cmn`."""
    try:
        return langcodes.Language.get(code).prefer_macrolanguage().language or code
    except ValueError:  # a name of the user's own, such as `src`
        return code
