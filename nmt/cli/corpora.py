"""`nmt corpora`."""

from typing import Annotated

from typer import Option

from nmt.errors import UserError


def corpora(
    source: Annotated[str, Option(help="One language, such as en.")],
    target: Annotated[str, Option(help="The other language.")],
) -> None:
    """List the public corpora for two languages.

    Prints the IDs to use under `mtdata:` in a configuration. This needs no network.
    """
    from nmt.corpus.mtdata import corpora_for
    from nmt.direction import Direction

    if not (found := corpora_for(Direction(source, target))):
        raise UserError(f"mtdata's index has no corpus in {source} and {target}. Check the codes.")
    width = max(len(corpus.id) for corpus in found)
    for corpus in found:
        print(f"{corpus.id:{width}}  {' '.join(corpus.urls)}")
