from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import View, converted, doubles, numbers, pointer_to, require_shape, sparse_rows
from ._durations import as_hours, is_duration
from ._errors import Error
from ._fields import Fields, named
from ._library import Callbacks, bytes_of, check, ffi, lib, new_handle, text_of
from ._locks import Lock
from ._ranks import Ranks
from ._settings import Settings, parameters_from

Values: TypeAlias = NDArray[np.float64]
FirstPoints: TypeAlias = Mapping[str, int] | None


def _names_in(enumeration: str, prefix: str) -> dict[str, int]:
    elements = sorted(ffi.typeof(enumeration).elements.items())
    return {name.removeprefix(prefix).lower(): value for value, name in elements}


def _array_at(address: Any, *shape: int) -> Values:
    return np.frombuffer(ffi.buffer(address, 8 * shape[0] * shape[1])).reshape(shape)


def _is_count(value: Any) -> bool:
    """NumPy's timedelta64 is one of its integers."""
    return isinstance(value, int | np.integer) and not is_duration(value)


def _places(coordinates: Any, axes: int | None, what: str) -> tuple[int, int, Any]:
    """Their number, their axes and their address."""
    if _is_count(coordinates):
        return int(coordinates), 0, ffi.NULL
    array = converted(coordinates, np.float64, what)
    if array.ndim == 1:
        array = array.reshape(-1, 1) if array.size else array.reshape(0, axes or 1)
    require_shape(array.shape, (None, axes), what)
    return array.shape[0], array.shape[1], pointer_to(array)


def _stride(predicted: View | None) -> tuple[Any, int]:
    return (predicted.address, max(predicted.strides[0], 1)) if predicted else (ffi.NULL, 0)


class Filter:
    """The LETKF on arrays. Set it up once, and analyse many times.

    `settings` are a dict, YAML text or a file's path. With an mpi4py `comm`, each rank passes its own points and
    observations, which are numbered from 0 in rank order, and every rank makes every call. Failures raise `Error`.

    An *ensemble* is an array of float32 or float64 whose first axis counts the members. The others run through the
    points and then their dofs. It may also be a dict of such arrays, with any dofs each, whose names select the
    settings under `Variables`. `first_points` gives the first point of those that lie on only some of the points.
    Ensembles, predictions, values and variances may be on a CUDA card, if they offer DLPack.
    """

    def __init__(self, settings: Settings = None, comm: Any = None) -> None:
        self._ranks, self._lock, self._callbacks = Ranks(comm), Lock(), Callbacks()
        self._handle = new_handle("kairos_filter", lib.kairos_destroy)
        self._points = self._sites = -1
        self._dofs = self._axes = 0
        self._types = ["all"]
        self._functions: list[Any] = []  # that C may still call
        self._progress: Any = None
        self._members = 0  # of the last analysis
        self._columns = [0]  # that a predictor must give in the call in hand
        self._levels = 0
        self._has_predictor = self._has_augmented_predictions = False
        with self._ranks.agreeing():
            parameters = parameters_from(settings)
        check(lib.kairos_python_create(self._ranks.handle, parameters[0], self._handle))

    def close(self) -> None:
        """Frees the filter's memory, as leaving a `with` block does."""
        with self._lock:
            lib.kairos_destroy(self._handle)

    def __enter__(self) -> "Filter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        sizes = f"{max(self._points, 0)} points of {self._dofs} dofs, {max(self._sites, 0)} observations"
        return f"<kairos.Filter: {sizes if self._handle[0] else 'closed'}>"

    @contextmanager
    def _checking(self, points: bool = True, sites: bool = False) -> Iterator[None]:
        with self._ranks.agreeing():
            if points and self._points < 0:
                raise Error("call set_points first")
            if sites and self._sites < 0:
                raise Error("call set_observation_sites first")
            yield

    def _call(self, function: Any, *arguments: Any) -> None:
        with self._lock:
            if not self._handle[0]:
                raise Error("the filter is closed")
            status = function(self._handle[0], *arguments)
            self._callbacks.raise_first()
            check(status)

    def _get(self, function: Any, count: int, *which: Any, dtype: type = np.float64) -> NDArray[Any]:
        values: NDArray[Any] = np.empty(max(count, 0), dtype)
        self._call(function, *which, pointer_to(values))
        return values

    def _fields(self, ensemble: Any, first_points: FirstPoints, writes: bool) -> Fields:
        return Fields(ensemble, self._points, self._dofs, first_points, writes)

    # ---- The problem ----

    def set_settings(self, settings: Settings) -> None:
        """Replaces all settings, between cycles."""
        with self._checking(points=False):
            parameters = parameters_from(settings)
        self._call(lib.kairos_set_parameters, parameters[0])

    def set_points(self, coordinates: ArrayLike, dofs: int = 1) -> None:
        """`coordinates` are (points, axes); on the sphere longitude, latitude and perhaps a height.

        With your own Q, or no taper, their number will do. This drops Q, the operator and all that was set by point.
        """
        with self._checking(points=False):
            count, axes, address = _places(coordinates, None, "coordinates")
            if not _is_count(dofs):
                raise Error(f"dofs is {dofs!r}; it must be a whole number")
        self._call(lib.kairos_set_points, count, dofs, axes, address)
        self._points, self._dofs, self._axes = count, int(dofs), axes

    def set_observation_sites(self, sites: ArrayLike) -> None:
        """`sites` are (observations, axes), or their number. This drops Q, the operator and all else by site."""
        with self._checking():
            count, _, address = _places(sites, self._axes or None, "sites")
        self._call(lib.kairos_set_observation_sites, count, address if self._axes else ffi.NULL)
        self._sites, self._types, self._functions = count, ["all"], []
        self._has_predictor = self._has_augmented_predictions = False

    def set_observation_ids(self, ids: ArrayLike) -> None:
        """Distinct whole numbers, which order the sums and name observations in messages and in Q's columns."""
        with self._checking(sites=True):
            address = numbers(ids, (self._sites,), "ids", np.int64)
        self._call(lib.kairos_set_observation_ids, address)

    def set_observation_types(self, types: Sequence[str] | NDArray[Any]) -> None:
        """A name for each observation, which selects the settings under `Observation Types`."""
        with self._checking(sites=True):
            own = np.asarray(types, dtype=str)
            require_shape(own.shape, (self._sites,), "types")
        names = sorted(set().union(*self._ranks.gather(np.unique(own).tolist())))
        texts = [ffi.new("char[]", bytes_of(name)) for name in names]
        indices = pointer_to(np.searchsorted(np.array(names, dtype=str), own).astype(np.int32))
        self._call(lib.kairos_set_observation_types, len(names), texts, indices)
        self._types = names or ["all"]

    def set_observation_times(self, hours: ArrayLike) -> None:
        """From the analysed time, as numbers of hours or as durations, for `Time Cutoff`."""
        with self._checking(sites=True):
            address = numbers(as_hours(hours, "hours"), (self._sites,), "hours")
        self._call(lib.kairos_set_observation_times, address)

    def set_error_correlations(self, blocks: Sequence[tuple[ArrayLike, ArrayLike]]) -> None:
        """Each block is some of this rank's observations, by index, and the matrix of their errors' correlations."""
        with self._checking(sites=True):
            held = [list(numbers(block, (None,), "a block's observations", np.int64)) for block, _ in blocks]
            pairs = zip(held, blocks, strict=True)
            matrices = [numbers(matrix, (len(own),) * 2, "a block's correlations") for own, (_, matrix) in pairs]
        offsets = pointer_to(np.cumsum([0, *map(len, held)]))
        correlations = pointer_to(np.concatenate([[], *(np.frombuffer(ffi.buffer(matrix)) for matrix in matrices)]))
        self._call(
            lib.kairos_set_error_correlations, len(held), offsets, [k for own in held for k in own], correlations
        )

    def set_localization(self, q: Any) -> None:
        """Your own Q, in place of the coordinates: (this rank's points, all observations by ID), sparse or dense.

        It is used as given, and settings that would need another Q are refused.
        """
        with self._checking(sites=True):
            rows = sparse_rows(q, (self._points, None), "Q")
        self._call(lib.kairos_set_localization, *rows)

    def set_point_cutoffs(self, cutoffs: ArrayLike) -> None:
        """A cutoff for each point, in place of `Cutoff`."""
        with self._checking():
            address = numbers(cutoffs, (self._points,), "cutoffs")
        self._call(lib.kairos_set_point_cutoffs, address)

    def set_mesh(self, adjacency: Any, layers: ArrayLike | None = None) -> None:
        """For `Distance: Mesh`: a matrix of (this rank's points, all points), and each point's mesh among several."""
        with self._checking():
            offsets, neighbors, _ = sparse_rows(adjacency, (self._points, None), "adjacency")
            address = ffi.NULL if layers is None else numbers(layers, (self._points,), "layers", np.int32)
        self._call(lib.kairos_set_mesh, offsets, neighbors, address)

    def set_operator(self, h: Any) -> None:
        """A linear operator: (this rank's observations, all state rows), where a row is point × dofs + dof."""
        with self._checking(sites=True):
            rows = sparse_rows(h, (self._sites, None), "H")
        self._call(lib.kairos_set_operator, *rows)

    def add_operator(self, h: Any, function: Callable[[Values], ArrayLike] | None = None, inputs: int = 1) -> None:
        """An operator for the next observations, each of which has `inputs` consecutive rows of `h`.

        `function` turns one member's (observations, inputs) into its predictions.
        """

        def call(_: Any, count: int, given: Any, predicted: Any) -> int:
            made = converted(function and function(_array_at(given, count, inputs).copy()), np.float64, "the result")
            _array_at(predicted, count, 1)[:, 0] = made.reshape(count)
            return 0

        with self._checking(sites=True):
            rows = sparse_rows(h, (None, None), "H")
            if inputs < 1 or (len(rows[0]) - 1) % inputs:
                raise Error(f"H has {len(rows[0]) - 1} rows, which is no multiple of {inputs} inputs")
        self._functions.append(self._callbacks.wrap("kairos_pointwise", call, 1) if function else ffi.NULL)
        self._call(lib.kairos_add_operator, (len(rows[0]) - 1) // inputs, inputs, *rows, self._functions[-1], ffi.NULL)

    def set_predictor(self, function: Callable[[slice], ArrayLike] | None) -> None:
        """`function` gives (members, observations) for a slice of this rank's, wherever `predicted` is None.

        For an analysis, the rows of any augmented members follow the members', unless their predictions were set.
        """
        columns = self._columns

        def call(_: Any, first: int, count: int, predicted: Any) -> int:
            made = converted(function and function(slice(first, first + count)), np.float64, "the predictor's result")
            require_shape(made.shape, (columns[0], count), "the predictor's result")
            _array_at(predicted, *made.shape)[:] = made
            return 0

        self._functions.append(self._callbacks.wrap("kairos_predictor", call, 1) if function else ffi.NULL)
        self._call(lib.kairos_set_predictor, self._functions[-1], ffi.NULL)
        self._has_predictor = function is not None

    def set_progress(self, function: Callable[[int, int], object] | None) -> None:
        """`function(done, total)` is called after each batch of points.

        An exception in it, or Ctrl-C, then stops an analysis, and leaves the ensemble partly analysed.
        """

        def call(_: Any, done: int, total: int) -> int:
            if function:
                function(done, total)
            return 0

        wrapped = self._callbacks.wrap("kairos_progress", call, 1) if function else ffi.NULL
        self._call(lib.kairos_set_progress, wrapped, ffi.NULL)
        self._progress = wrapped

    @property
    def inflation(self) -> Values:
        """The multiplicative inflation that the next analysis applies at each point. Assign to set it."""
        return self._get(lib.kairos_get_inflation, self._points)

    @inflation.setter
    def inflation(self, inflation: ArrayLike) -> None:
        with self._checking():
            address = numbers(inflation, (self._points,), "inflation")
        self._call(lib.kairos_set_inflation, address)

    # ---- The analysis ----

    def _observed(self, members: int | None, predicted: Any, values: Any, variances: Any) -> list[Any]:
        return [
            None if predicted is None else doubles(predicted, (members, self._sites), "predicted"),
            doubles(values, (self._sites,), "values"),
            doubles(variances, (self._sites,), "error_variances"),
        ]

    @contextmanager
    def _analysing(self, members: int) -> Iterator[None]:
        """Tells a predictor how many rows to give. Predictions of augmented members serve one call that succeeds."""
        self._members = self._columns[0] = members
        if any(self._ranks.gather(self._has_predictor)) and not self._has_augmented_predictions:
            self._columns[0] += self._augmented_count(members)
        try:
            yield
        finally:
            self._columns[0] = members
        self._has_augmented_predictions = False

    def _augmented_count(self, members: int) -> int:
        return int(self._get(lib.kairos_get_augmented_count, 1, members, dtype=np.int64)[0])

    def analyze(
        self, ensemble: Any, predicted: Any, values: Any, error_variances: Any, *, first_points: FirstPoints = None
    ) -> None:
        """Updates `ensemble` in place.

        `predicted` is (members, observations), or None for the filter's operator or predictor. An observation whose
        value is NaN or masked is skipped, and a state row with such a member is left as it is.
        """
        with self._checking(sites=True):
            fields = self._fields(ensemble, first_points, True)
            z, y, r = self._observed(fields.members, predicted, values, error_variances)
        with self._analysing(fields.members):
            self._call(lib.kairos_analyze_fields, fields.members, fields.handle[0], *_stride(z), y.address, r.address)
        fields.write_back()

    def predict(self, ensemble: Any, *, first_points: FirstPoints = None) -> Values:
        """The operator's (members, observations)."""
        with self._checking(sites=True):
            fields = self._fields(ensemble, first_points, False)
        predicted = np.empty((fields.members, self._sites))
        self._call(lib.kairos_predict, fields.members, fields.handle[0], pointer_to(predicted), max(self._sites, 1))
        return predicted

    def transforms(
        self, predicted: Any, values: Any, error_variances: Any, variable: str | None = None
    ) -> "Transforms":
        """An analysis that is stored, not applied: members² numbers a point, for one variable or for any."""
        with self._checking(sites=True):
            z, y, r = self._observed(None, np.nan if predicted is None else predicted, values, error_variances)
        handle = new_handle("kairos_transforms", lib.kairos_transforms_destroy)
        name = ffi.NULL if variable is None else bytes_of(variable)
        with self._analysing(z.shape[0]):
            self._call(lib.kairos_transforms_create, z.shape[0], name, *_stride(z), y.address, r.address, handle)
        return Transforms(handle, self._ranks, self._points, self._dofs, z.shape[0])

    def mean_and_spread(self, ensemble: Any, *, first_points: FirstPoints = None) -> tuple[Any, Any]:
        """Each is like one member, with NaN in masked rows."""
        with self._checking():
            fields = self._fields(ensemble, first_points, False)
        moments = [{name: np.empty(view.shape[1:]) for name, view in fields.views.items()} for _ in range(2)]
        mean, spread = (each if isinstance(ensemble, Mapping) else each["state"] for each in moments)
        means, spreads = self._one_member(mean, first_points), self._one_member(spread, first_points)
        self._call(lib.kairos_mean_and_spread, fields.members, fields.handle[0], means.handle[0], spreads.handle[0])
        return mean, spread

    def recenter(self, ensemble: Any, center: Any, *, first_points: FirstPoints = None) -> None:
        """Shifts the members in place so that their mean is `center`, and then applies the bounds."""
        with self._checking():
            fields, centers = self._fields(ensemble, first_points, True), self._one_member(center, first_points)
        self._call(lib.kairos_recenter, fields.members, fields.handle[0], centers.handle[0])
        fields.write_back()

    def _one_member(self, state: Any, first_points: FirstPoints) -> Fields:
        arrays = {name: converted(array, np.float64, name)[None] for name, array in named(state).items()}
        return self._fields(arrays if isinstance(state, Mapping) else arrays["state"], first_points, False)

    # ---- What some methods need ----

    def set_levels(self, levels: ArrayLike) -> None:
        """For the gain form: the level of each of a point's dofs, through all fields."""
        with self._checking():
            address = numbers(levels, (None,), "levels")
        self._call(lib.kairos_set_levels, len(address), address)
        self._levels = len(address)

    @property
    def modes(self) -> Values:
        """The gain form's vertical modes, as (levels, modes). Without the gain form there are none."""
        count = ffi.new("int64_t *")
        self._call(lib.kairos_get_modes, count, ffi.NULL)
        return self._get(lib.kairos_get_modes, self._levels * count[0], count).reshape(self._levels, count[0])

    def set_piece(self, seed: int = 0) -> None:
        """Says that the points are one piece of a larger state, whose analysis must not depend on where it is cut.

        `seed` decides the additive inflation: give all pieces of a cycle the same, and each cycle another.
        """
        with self._checking():
            if not _is_count(seed):
                raise Error(f"seed is {seed!r}; it must be a whole number")
        self._call(lib.kairos_set_piece, seed)

    def set_static_ensemble(self, ensemble: Any, *, first_points: FirstPoints = None) -> None:
        """For `Static/Weight` and `Inflation/Additive`: an ensemble like the forecast, which is copied; or None."""
        with self._checking():
            fields = None if ensemble is None else self._fields(ensemble, first_points, False)
        self._call(lib.kairos_set_static_ensemble, *((fields.members, fields.handle[0]) if fields else (0, ffi.NULL)))

    def augment(self, ensemble: Any, *, first_points: FirstPoints = None) -> Any:
        """The further members whose predictions the gain form and the hybrid need, if the filter has no operator."""
        with self._checking():
            fields = self._fields(ensemble, first_points, False)
        count = self._augmented_count(fields.members)
        arrays = {name: np.empty((count, *view.shape[1:])) for name, view in fields.views.items()}
        augmented = arrays if isinstance(ensemble, Mapping) else arrays["state"]
        if count:
            into = self._fields(augmented, first_points, True)
            self._call(lib.kairos_augment, fields.members, fields.handle[0], 0, count, into.handle[0])
        return augmented

    def set_augmented_predictions(self, predicted: Any) -> None:
        """Those members' (members, observations), for the next analysis."""
        with self._checking(sites=True):
            z = doubles(predicted, (None, self._sites), "predicted")
        self._call(lib.kairos_set_augmented_predictions, z.shape[0], *_stride(z))
        self._has_augmented_predictions = True

    @property
    def cutoff(self) -> tuple[float, float]:
        """The cutoff that the next analysis applies, and the memory of `Localization/Adaptive`. Assign to set both."""
        state = ffi.new("double[2]")
        self._call(lib.kairos_get_cutoff, state, state + 1)
        return state[0], state[1]

    @cutoff.setter
    def cutoff(self, state: tuple[float, float]) -> None:
        with self._checking(points=False):
            address = numbers(state, (2,), "the cutoff and its memory")
        self._call(lib.kairos_set_cutoff, *address)

    def impacts(
        self,
        forecast: Any,
        sensitivity: Any,
        predicted: Any,
        values: Any,
        error_variances: Any,
        *,
        first_points: FirstPoints = None,
    ) -> Values:
        """How much each observation changed the square error of a later forecast's mean; a negative impact helped.

        The observations are given as to their analysis, and `forecast` has the members from it. `sensitivity` is like
        one member: the sum of the errors with the analysis and without it, times any weights.
        """
        with self._checking(sites=True):
            fields, single = self._fields(forecast, first_points, False), self._one_member(sensitivity, first_points)
            z, y, r = self._observed(fields.members, predicted, values, error_variances)
        arguments = (fields.members, fields.handle[0], single.handle[0], *_stride(z), y.address, r.address)
        with self._analysing(fields.members):
            return self._get(lib.kairos_impacts, self._sites, *arguments)

    # ---- The results of the last analysis ----

    @property
    def counts(self) -> dict[str, int]:
        """Of points and of observations, over all ranks."""
        names = _names_in("kairos_count", "KAIROS_COUNT_")
        return {
            name: int(self._get(lib.kairos_get_count, 1, which, dtype=np.int64)[0]) for name, which in names.items()
        }

    @property
    def flags(self) -> NDArray[np.int32]:
        """For each observation: 0 used, 1 no value, 2 no prediction, 3 outlier, 4 monitored."""
        return self._get(lib.kairos_get_flags, self._sites, dtype=np.int32)

    def timings(self) -> str:
        """A table of each phase's time."""
        table = ffi.new("char **")
        self._call(lib.kairos_get_timings, table)
        return text_of(table[0])

    def set_analysis_predictions(self, predicted: Any) -> None:
        """Completes the diagnostics, unless the filter's operator has. These four need `Diagnostics: true`."""
        with self._checking(sites=True):
            z = None if predicted is None else doubles(predicted, (self._members, self._sites), "predicted")
        self._call(lib.kairos_set_analysis_predictions, *_stride(z))

    def _table(self, function: Any, count: int, enumeration: str, prefix: str) -> dict[str, Any]:
        return {name: self._get(function, count, which) for name, which in _names_in(enumeration, prefix).items()}

    def observation_diagnostics(self) -> dict[str, Values]:
        """The forecast's and the analysis' departure and spread, as columns for a DataFrame."""
        return self._table(
            lib.kairos_get_observation_diagnostic, self._sites, "kairos_observation_diagnostic", "KAIROS_"
        )

    def point_diagnostics(self) -> dict[str, Values]:
        """Each point's observations, degrees of freedom for signal, and inflation."""
        return self._table(lib.kairos_get_point_diagnostic, self._points, "kairos_point_diagnostic", "KAIROS_POINT_")

    def type_statistics(self) -> dict[str, Any]:
        """Each type's name, counts, departures and Desroziers ratios, over all ranks."""
        table = self._table(lib.kairos_get_type_statistic, len(self._types), "kairos_type_statistic", "KAIROS_TYPE_")
        return {"name": list(self._types), **table}


class Transforms:
    """An analysis from `Filter.transforms`, for any ensemble on the same points. It may outlive its filter."""

    def __init__(self, handle: Any, ranks: Ranks, points: int, dofs: int, members: int) -> None:
        self._handle, self._ranks, self._points, self._dofs, self._members = handle, ranks, points, dofs, members

    def apply(self, ensemble: Any, *, first_points: FirstPoints = None) -> None:
        """Updates `ensemble` in place."""
        with self._ranks.agreeing():
            fields = Fields(ensemble, self._points, self._dofs, first_points, True)
            if fields.members != self._members:
                raise Error(f"the ensemble has {fields.members} members, and the transforms are for {self._members}")
        check(lib.kairos_transforms_apply(self._handle[0], fields.handle[0]))
        fields.write_back()
