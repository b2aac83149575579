"""`analyze`: the command's cycle, on a Dataset in memory."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import xarray as xr

from ._dataset import GivenDataset
from ._errors import AnalysisWarning, Error
from ._library import FOLDER, Callbacks, bytes_of, ffi, lib, text_of
from ._observations import GivenObservations, Observations
from ._previous import Omitted, Previous, carry_on
from ._progress import ProgressLine
from ._ranks import start_mpi
from ._results import Result
from ._saving import RunFiles
from ._settings import Settings, override, parameters_from, path_in, setting_in
from ._stored import netcdf_lock

Progress: TypeAlias = Callable[[str, int, int], object]

_MEMBER_DIMENSIONS = ("member", "number", "realization", "ensemble")
_MEMBER_DIMENSION_KEYS = ("Ensemble/Member Dimension", "Static/Member Dimension", "Impact/Member Dimension")


def _member_dimensions(parameters: Any) -> list[str]:
    named = (setting_in(parameters, key) for key in _MEMBER_DIMENSION_KEYS)
    return [*_MEMBER_DIMENSIONS, *filter(None, named)]


def _with_names(settings: Any, datasets: dict[str, xr.Dataset], key: str = "") -> Any:
    """A Dataset in the place of a file is added to `datasets`, and its name takes that place."""
    if isinstance(settings, xr.Dataset):
        datasets[f"the Dataset for {key}"] = settings
        return f"the Dataset for {key}"
    if isinstance(settings, Mapping):
        return {name: _with_names(value, datasets, f"{key} {name}".strip()) for name, value in settings.items()}
    return settings


def _run(cycle: Any, callbacks: Callbacks, progress: Progress | None, noted: list[str]) -> None:
    def show(_: Any, phase: Any, done: int, total: int) -> bool:
        if progress and phase:
            progress(text_of(phase), done, total)
        return not callbacks.raised

    listener = cycle.listener
    listener.warning = noting = callbacks.wrap(
        ffi.typeof(listener.warning), lambda _, text, grave: noted.append(text_of(text))
    )
    listener.progress = showing = callbacks.wrap(ffi.typeof(listener.progress), show, False)
    start_mpi()
    with netcdf_lock:
        ok = lib.kairos_python_run_cycle(cycle)
    del noting, showing
    callbacks.raise_first()
    if not ok:
        raise Error(text_of(cycle.message), "data")


def analyze(
    dataset: xr.Dataset,
    observations: Observations = None,
    settings: Settings = None,
    *,
    previous: Previous = Omitted.OMITTED,
    progress: Progress | bool | None = None,
) -> Result:
    """Corrects an ensemble with observations, as the kairos command does. `dataset` is not changed.

    `dataset` has a dimension named member, number, realization or ensemble. Unless `Ensemble/Variables` or a model's
    preset lists them, all its fields with that dimension are analysed.

    `observations` is a DataFrame or a dict with the columns of the command's CSV files, such as variable, longitude,
    latitude, level, value and error; or the path of a file in any of its formats; or a list of these; or None for the
    settings' own files.

    `settings` are a dict, YAML text or a file's path. `Ensemble/Files` and `Output/Directory` are passed over. In a
    dict, a Dataset may stand for other files, as in {"Static": {"Files": climatology}}.

    `previous` is the result of the cycle before, or None in the first. It carries on the adaptive inflation and cutoff
    and the estimated biases, which need it unless the settings name their files, and gives each cycle its own rotation.

    Long work shows its progress on a terminal or in a notebook, unless `progress` is True, False, or a function of
    (phase, done, total). Ctrl-C stops it. Failures raise `Error`, and warnings are of the category `AnalysisWarning`.
    """
    if not isinstance(dataset, xr.Dataset):
        raise Error(f"the ensemble is a {type(dataset).__name__}; it must be an xarray.Dataset, as to_dataset() makes")

    datasets = {"dataset": dataset}
    parameters = parameters_from(_with_names(settings, datasets))
    cycle = ffi.new("struct python_cycle *")
    cycle.settings = parameters[0]

    # A struct does not keep alive what it points to, so each of those has a name here.
    path = path_in(settings)
    folder = ffi.new("char[]", bytes_of(path.parent)) if path else ffi.NULL
    units_file = ffi.new("char[]", bytes_of(FOLDER / "units/udunits2.xml"))
    described = ffi.new("struct given_dataset[]", len(datasets))
    cycle.folder, cycle.units_file = folder, units_file
    cycle.dataset_count, cycle.datasets = len(datasets), described

    line, callbacks = ProgressLine(progress is True), Callbacks()
    noted: list[str] = []
    sources = GivenObservations(observations, cycle)
    members = _member_dimensions(parameters)
    given = [GivenDataset(*named, members, described + i, callbacks) for i, named in enumerate(datasets.items())]
    try:
        with TemporaryDirectory(prefix="kairos-") as temporary:
            output = Path(temporary, "analysis").absolute()
            override(parameters, {"Ensemble/Files": ["dataset"], "Output/Directory": output, **sources.settings})
            cycles_before = carry_on(previous, parameters, output.with_name("previous"))
            _run(cycle, callbacks, progress if callable(progress) else None if progress is False else line, noted)
            files = RunFiles(output, datasets.values())
        return Result(given[0].analysis(noted), files, sources.index, cycles_before)
    finally:
        for each in given:
            each.close()
        line.clear()
        for warning in noted:
            warnings.warn(warning, AnalysisWarning, stacklevel=2)
