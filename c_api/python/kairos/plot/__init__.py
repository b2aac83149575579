"""Pictures of analyses, as matplotlib's figures. A cycle is a `Result`, a diagnostics.nc, or the folder of one."""

from collections.abc import Iterable

import matplotlib
from matplotlib.figure import Figure

from .._stored import Source, listed, opened
from ._cycle import draw_cycle
from ._history import draw_cycles
from ._impacts import draw_impacts

__all__ = ["cycle", "cycles", "impacts"]

_NAMES_STAY_TEXT = {"text.parse_math": False}


def cycle(source: Source, variable: str | None = None, level: float | None = None, type: str | None = None) -> Figure:
    """Maps of a variable's increment and spread at the nearest level, departures, and a rank histogram.

    By default they are of the first variable and level, and of observations of any type.
    """
    with matplotlib.rc_context(_NAMES_STAY_TEXT), opened(source) as dataset:
        return draw_cycle(dataset, variable, level, type)


def cycles(sources: Iterable[Source], level: float | None = None, type: str | None = None) -> Figure:
    """Departures, spread and counts over time and by level, for one type or for the eight commonest."""
    with matplotlib.rc_context(_NAMES_STAY_TEXT):
        return draw_cycles(listed(sources), level, type)


def impacts(sources: "Source | Iterable[Source]") -> Figure:
    """Each type's impact on the forecast's error, summed over cycles that had the settings under `Impact`."""
    with matplotlib.rc_context(_NAMES_STAY_TEXT):
        return draw_impacts(listed(sources))
