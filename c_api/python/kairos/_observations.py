"""The observations of `analyze`: tables, which are DataFrames or dicts of columns, and the paths of files."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pandas as pd
import xarray as xr

from ._errors import Error
from ._library import ffi
from ._tables import GivenTable

Table: TypeAlias = pd.DataFrame | Mapping[str, Any]
ObservationSource: TypeAlias = Table | str | os.PathLike[str]
Observations: TypeAlias = ObservationSource | Iterable[ObservationSource] | None


def _sources_in(observations: Any) -> list[ObservationSource]:
    is_collection = isinstance(observations, Iterable) and not isinstance(
        observations, str | bytes | pd.DataFrame | xr.DataArray | Mapping
    )
    sources = list(observations) if is_collection else [observations]
    for source in sources:
        if isinstance(source, xr.Dataset) or not isinstance(source, pd.DataFrame | Mapping | str | os.PathLike):
            raise Error(f"the observations must be DataFrames, dicts or paths, not {type(source).__name__}")
    return sources


def _as_frame(table: Table, name: str) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    try:
        return pd.DataFrame(dict(table), copy=False)
    except (TypeError, ValueError) as error:
        raise Error(f"{name} must hold columns of one length, and perhaps single values beside them: {error}") from None


class GivenObservations:
    """Fills in the tables of a `struct python_cycle`, and keeps all that they point to.

    `settings` make the library read the sources in their order. `index` is that of a lone table, or None.
    """

    def __init__(self, observations: Observations, cycle: Any) -> None:
        self.settings: dict[str, list[str]] = {}
        self.index: Any = None
        if observations is None:
            return

        sources = _sources_in(observations)
        files: list[str] = []
        self._described = ffi.new("struct given_table[]", len(sources))
        self._tables: list[GivenTable] = []
        for number, source in enumerate(sources, start=1):
            if isinstance(source, str | os.PathLike):
                files.append(os.path.abspath(source))
                continue
            kind = "DataFrame" if isinstance(source, pd.DataFrame) else "dict"
            name = f"the {kind}" if len(sources) == 1 else f"{kind} {number}"
            table = _as_frame(source, name)
            files.append(name)
            self._tables.append(GivenTable(table, name, self._described + len(self._tables)))
            if len(sources) == 1:
                self.index = table.index

        self.settings = {"Observations/Files": files, "Observations/Optional Files": []}
        cycle.table_count = len(self._tables)
        cycle.tables = self._described
