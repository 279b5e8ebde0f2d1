from nmt.filters.base import Check, Filter, Sample, Sides
from nmt.languages import base_language


class Copies(Filter):
    """The sides differ only in case, punctuation and spacing. This does not apply if both are in
    one language, where a copy may be the right answer."""

    needs_pairs = True

    def drops(self, sides: Sides) -> bool:
        return sides.fingerprints[0] == sides.fingerprints[1]

    def check_for(self, sample: Sample) -> Check | None:
        source, target = map(base_language, sample.languages)
        return self.drops if source != target else None
