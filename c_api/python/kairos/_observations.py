"""The observations of `analyze`: DataFrames, which the library reads as CSV text, and the paths of files."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pandas as pd
import xarray as xr

from ._errors import Error
from ._library import bytes_of, ffi

ObservationSource: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Observations: TypeAlias = ObservationSource | Iterable[ObservationSource] | None


def _as_csv(table: pd.DataFrame, name: str) -> bytes:
    """Its first column numbers the rows, so that none is taken for a blank line or a comment."""
    if table.columns.nlevels > 1:
        raise Error(f"{name} has {table.columns.nlevels} levels of column names; give each column one name")
    unseen = [level for level in table.index.names if level is not None and level not in table.columns]
    columns = (table.reset_index(unseen) if unseen else table).reset_index(drop=True)
    for label, column in columns.items():
        if str(label).lower() == "time" and pd.api.types.infer_dtype(column).startswith("timedelta"):
            raise Error(f"{name} has durations in its column {label}; add the date from which they count")
    return bytes_of(columns.to_csv(index_label="row of the DataFrame"))


def _sources_in(observations: Any) -> list[ObservationSource]:
    is_collection = isinstance(observations, Iterable) and not isinstance(
        observations, str | bytes | pd.DataFrame | xr.DataArray | Mapping
    )
    sources = list(observations) if is_collection else [observations]
    for source in sources:
        if not isinstance(source, pd.DataFrame | str | os.PathLike):
            raise Error(f"the observations must be DataFrames or paths, not {type(source).__name__}")
    return sources


class GivenObservations:
    """Fills in the tables of a `struct python_cycle`, and keeps all that they point to.

    `settings` make the library read the sources in their order. `index` is that of a lone DataFrame, or None.
    """

    def __init__(self, observations: Observations, cycle: Any) -> None:
        self.settings: dict[str, list[str]] = {}
        self.index: Any = None
        if observations is None:
            return

        sources = _sources_in(observations)
        files: list[str] = []
        self._tables: list[tuple[Any, Any, int]] = []
        for number, source in enumerate(sources, start=1):
            if not isinstance(source, pd.DataFrame):
                files.append(os.path.abspath(source))
                continue
            name = "the DataFrame" if len(sources) == 1 else f"DataFrame {number}"
            text = _as_csv(source, name)
            files.append(name)
            self._tables.append((ffi.new("char[]", bytes_of(name)), ffi.new("char[]", text), len(text)))
            if len(sources) == 1:
                self.index = source.index

        self.settings = {"Observations/Files": files, "Observations/Optional Files": []}
        self._described = ffi.new("struct python_table[]", self._tables)
        cycle.table_count = len(self._tables)
        cycle.tables = self._described
