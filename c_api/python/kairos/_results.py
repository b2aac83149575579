"""What became of the observations, as tables."""

import html
import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ._errors import Error
from ._learnt import learnt_in
from ._saving import RunFiles
from ._stored import Source, listed, opened


def _dates(seconds: Any) -> Any:
    """NaT beyond the years that every version of pandas holds."""
    known = np.abs(seconds) < 9e9
    microseconds = np.rint(np.where(known, seconds, 0) * 1e6).astype("int64").astype("datetime64[us]")
    return np.where(known, microseconds, np.datetime64("NaT"))


def _observations_in(dataset: Any) -> pd.DataFrame:
    group = dataset["observations"]
    columns = {name: array[:] for name, array in group.variables.items() if array.dimensions == ("observation",)}
    meanings = dict(zip(group["flag"].flag_values, group["flag"].flag_meanings.split(), strict=True))
    columns["type"] = np.asarray(dataset["types/name"][:], object)[columns["type"]]
    columns["file"] = np.asarray(group["path"][:], object)[columns["file"]]
    if "time" in columns:
        columns["time"] = _dates(columns["time"])
    return pd.DataFrame(columns).assign(outcome=lambda table: table["flag"].map(meanings))


def _types_in(dataset: Any) -> pd.DataFrame:
    columns = {name: array[:] for name, array in dataset["types"].variables.items()}
    return pd.DataFrame(columns, index=pd.Index(columns["name"], name="type"))


class Diagnostics:
    """The tables of one cycle or of many.

    `observations` has a row for each, in the order given, with the columns of diagnostics.nc. `type` and `file` are
    names, and `outcome` is the flag's meaning. `types` has a row for each type, with its departures' statistics.
    """

    def __init__(self, observations: pd.DataFrame, types: pd.DataFrame) -> None:
        self.observations = observations
        self.types = types

    def _headline(self) -> str:
        outcomes = self.observations["outcome"].value_counts()
        counts = "".join(f", {count:,} {outcome.replace('_', ' ')}" for outcome, count in outcomes.items())
        return f"{len(self.observations):,} observations{counts}"

    def _summary(self, form: str) -> str:
        return str(getattr(self.types.drop(columns="name"), form)(max_rows=40, float_format="{:.4g}".format))

    def __repr__(self) -> str:
        return f"<kairos.{type(self).__name__}: {self._headline()}>\n{self._summary('to_string')}"

    def _repr_html_(self) -> str:
        return f"<p><b>kairos.{type(self).__name__}</b>: {html.escape(self._headline())}</p>{self._summary('to_html')}"


@dataclass
class Forecast:
    """What the increments and the spreads need to know of an analysis' input."""

    analysed: xr.Dataset  # the variables that the analysis changed
    member_dimension: Hashable | None
    control: str | None  # the setting Control Member
    has_all_members: bool


def _spread_of(ensemble: xr.Dataset, forecast: Forecast) -> xr.Dataset:
    others = {"First": slice(1, None), "Last": slice(-1)}.get(forecast.control or "", slice(None))
    members = ensemble.isel({forecast.member_dimension: others})
    return members.std(forecast.member_dimension, ddof=1, skipna=False)


def _with_units(differences: xr.Dataset, like: xr.Dataset) -> xr.Dataset:
    """Other attributes, such as a valid range, do not hold for a difference."""
    for name in differences.data_vars:
        differences.variables[name].attrs = {key: value for key, value in like[name].attrs.items() if key == "units"}
    return differences


class Result(Diagnostics):
    """What `analyze` gives: `analysis`, a Dataset like the forecast, and the tables of `Diagnostics`.

    `increments` and `spreads` are computed at their first use, from the forecast and the analysis as they then are.
    """

    def __init__(self, analysis: xr.Dataset, forecast: Forecast, files: RunFiles, index: Any, cycle: int) -> None:
        self.analysis = analysis
        self._forecast = forecast
        self._files = files
        self._cycle = cycle  # how many results led to this one, each as the next one's `previous`
        with opened(self) as dataset:
            super().__init__(_observations_in(dataset), _types_in(dataset))
            self._ensemble = f"{dataset.members} members of {', '.join(dataset['variables'].groups)}"
        if index is not None and len(index) == len(self.observations):
            # A name that is also a column's would be ambiguous, but a MultiIndex can be joined only by its names.
            is_ambiguous = index.nlevels == 1 and index.name in self.observations.columns
            self.observations.index = index.rename(None) if is_ambiguous else index

    def _headline(self) -> str:
        return f"{self._ensemble}; {super()._headline()}"

    @cached_property
    def increments(self) -> xr.Dataset:
        """Each member's analysis less its forecast, for the variables that were analysed."""
        before = self._forecast.analysed
        return _with_units(self.analysis[list(before.data_vars)] - before, before)

    @cached_property
    def spreads(self) -> xr.Dataset:
        """The members' standard deviations, without a control member, at the `stage` "forecast" and "analysis"."""
        forecast = self._forecast
        if forecast.member_dimension is None or not forecast.has_all_members:
            raise Error("the spreads need all members, and more than one; diagnostics.nc has their maps")
        ensembles = (forecast.analysed, self.analysis[list(forecast.analysed.data_vars)])
        stages = pd.Index(["forecast", "analysis"], name="stage")
        return _with_units(xr.concat([_spread_of(each, forecast) for each in ensembles], stages), forecast.analysed)

    @cached_property
    def learnt(self) -> xr.Dataset:
        """What the next cycle starts from, such as `t_inflation` and `cutoff`. It is empty if nothing adapts."""
        return learnt_in(self._files)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes what the command would beside the members: diagnostics.nc, and what the next cycle starts from.

        It replaces only files that it wrote itself and that nobody has changed since.
        """
        self._files.save(Path(folder))


def open_diagnostics(paths: "Source | Iterable[Source]") -> Diagnostics:
    """Reads one cycle or many. Each is a diagnostics.nc, its folder, or a `Result`.

    Both tables gain the columns `cycle`, which counts from 0 in the order given, and `cycle_time`.
    """
    observations, types = [], []
    for cycle, source in enumerate(listed(paths)):
        with opened(source) as dataset:
            seconds = np.array([dataset["time"][...] if "time" in dataset.variables else np.nan])
            labels = {"cycle": cycle, "cycle_time": pd.Series(_dates(seconds))[0]}
            observations.append(_observations_in(dataset).assign(**labels))
            types.append(_types_in(dataset).assign(**labels))
    return Diagnostics(pd.concat(observations, ignore_index=True), pd.concat(types))
