import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd
import xarray as xr

from ._dataset import GivenDataset
from ._errors import AnalysisWarning, Error
from ._library import FOLDER, Callbacks, bytes_of, ffi, lib, text_of
from ._progress import ProgressLine
from ._ranks import start_mpi
from ._results import Result
from ._settings import Settings, parameters_from, path_in
from ._stored import netcdf_lock

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Progress: TypeAlias = Callable[[str, int, int], object]
TABLE = "the DataFrame"


def _as_csv(table: pd.DataFrame) -> bytes:
    """Its first column numbers the rows, so that none is taken for a blank line or a comment."""
    unseen = [name for name in table.index.names if name is not None and name not in table.columns]
    columns = (table.reset_index(unseen) if unseen else table).reset_index(drop=True)
    return bytes_of(columns.to_csv(index_label="row of the DataFrame"))


def _files_for(observations: pd.DataFrame | Paths | None) -> dict[str, list[str]]:
    if observations is None:
        return {}
    if isinstance(observations, pd.DataFrame):
        files = [TABLE]
    else:
        paths = [observations] if isinstance(observations, str | os.PathLike) else observations
        if isinstance(paths, dict | xr.Dataset) or not isinstance(paths, Iterable):
            raise Error(f"observations is a {type(observations).__name__}; it must be a DataFrame, or paths")
        files = [os.path.abspath(path) for path in paths]
    return {"Observations/Files": files, "Observations/Optional Files": []}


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
    observations: pd.DataFrame | Paths | None = None,
    settings: Settings = None,
    *,
    progress: Progress | bool | None = None,
) -> Result:
    """Corrects an ensemble with observations, as the kairos command does. `dataset` is not changed.

    `dataset` has a dimension named member, number, realization or ensemble. Unless `Ensemble/Variables` or a model's
    preset lists them, all its fields with that dimension are analysed.

    `observations` is a DataFrame with the columns of the command's CSV files, such as variable, longitude, latitude,
    level, value and error; or the paths of files in any of its formats; or None for the settings' own files.

    `settings` are a dict, YAML text or a file's path. `Ensemble/Files` and `Output/Directory` are passed over. In a
    dict, a Dataset may stand for other files, as in {"Static": {"Files": climatology}}.

    Long work shows its progress on a terminal or in a notebook, unless `progress` is True, False, or a function of
    (phase, done, total). Ctrl-C stops it. Failures raise `Error`, and warnings are of the category `AnalysisWarning`.
    """
    if not isinstance(dataset, xr.Dataset):
        raise Error(f"the ensemble is a {type(dataset).__name__}; it must be an xarray.Dataset, as to_dataset() makes")
    table = observations if isinstance(observations, pd.DataFrame) else None
    line, callbacks, cycle = ProgressLine(progress is True), Callbacks(), ffi.new("struct python_cycle *")
    noted: list[str] = []
    path = path_in(settings)
    texts = {
        "folder": bytes_of(path.parent) if path else None,
        "units_file": bytes_of(FOLDER / "units/udunits2.xml"),
        "table_name": bytes_of(TABLE),
        "table": None if table is None else _as_csv(table),
    }
    kept = {name: ffi.new("char[]", text) for name, text in texts.items() if text is not None}
    for name, text in kept.items():
        setattr(cycle, name, text)
    cycle.table_length = len(texts["table"] or b"")
    datasets = {"dataset": dataset}
    settings = _with_names(settings, datasets)
    cycle.dataset_count, cycle.datasets = len(datasets), (described := ffi.new("struct given_dataset[]", len(datasets)))
    given = [GivenDataset(*named, described + index, callbacks) for index, named in enumerate(datasets.items())]
    try:
        with TemporaryDirectory(prefix="kairos-") as temporary:
            output = Path(temporary, "analysis").absolute()
            overrides = {"Ensemble/Files": ["dataset"], "Output/Directory": output, **_files_for(observations)}
            parameters = parameters_from(settings, overrides)
            cycle.settings = parameters[0]
            _run(cycle, callbacks, progress if callable(progress) else None if progress is False else line, noted)
            files = {str(file.relative_to(output)): file.read_bytes() for file in output.rglob("*") if file.is_file()}
        return Result(given[0].analysis(noted), files, None if table is None else table.index)
    finally:
        for each in given:
            each.close()
        line.clear()
        for warning in noted:
            warnings.warn(warning, AnalysisWarning, stacklevel=2)
