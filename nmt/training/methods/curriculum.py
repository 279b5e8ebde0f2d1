"""Easy pairs first."""

from nmt.data.orders import EasiestFirst, Order, ShortestFirst
from nmt.settings.methods import Curriculum


def order(settings: Curriculum | None) -> Order | None:
    if settings is None:
        return None
    return ShortestFirst(settings.epochs) if settings.by == "length" else EasiestFirst()
