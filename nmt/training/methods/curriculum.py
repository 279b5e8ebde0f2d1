"""Curriculum learning: the shortest or the least complex pairs come first."""

from dataclasses import replace

from nmt.data.orders import EasiestFirst, ShortestFirst
from nmt.settings.methods import Curriculum
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.update.tasks import PARALLEL

INSTALL_ORDER = InstallOrder.STREAMS


def install(parts: Assembly, settings: Curriculum) -> None:
    order = ShortestFirst(settings.epochs) if settings.by == "length" else EasiestFirst()
    parts.tasks[PARALLEL] = replace(parts.tasks[PARALLEL], stream=parts.parallel(order))
