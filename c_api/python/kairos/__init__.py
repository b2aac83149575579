"""A Local Ensemble Transform Kalman Filter.

`analyze` corrects an xarray ensemble with a table of observations, as the kairos command does with files. `Filter`
works in place on arrays. `open_diagnostics` and `kairos.plot` show what became of the observations.
`Settings` is the type of a dict of settings, and `help(kairos.Settings)` lists them all.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import AnalysisWarning, Error

if TYPE_CHECKING:
    from . import plot
    from ._cycle import analyze
    from ._filter import Filter, Transforms
    from ._results import Diagnostics, Result, open_diagnostics
    from ._schema import Settings
    from ._transposer import Transposer

    __version__: str

__all__ = [
    "AnalysisWarning",
    "Diagnostics",
    "Error",
    "Filter",
    "Result",
    "Settings",
    "Transforms",
    "Transposer",
    "analyze",
    "open_diagnostics",
    "plot",
]

# Each is imported at its first use: a Filter needs no xarray, and kairos-plot no compiled code.
_MODULES = {
    "_cycle": ("analyze",),
    "_filter": ("Filter", "Transforms"),
    "_library": ("__version__",),
    "_results": ("Diagnostics", "Result", "open_diagnostics"),
    "_schema": ("Settings",),
    "_transposer": ("Transposer",),
}


def __getattr__(name: str) -> object:
    if name == "plot":
        return import_module(".plot", __name__)
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module 'kairos' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
