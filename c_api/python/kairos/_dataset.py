"""An xarray Dataset, described to the library as the file that it could be saved in."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ._library import Callbacks, bytes_of, ffi
from ._stacked import restacked, unstacked

_NETCDF_TYPES = {"i1": 1, "S1": 2, "i2": 3, "i4": 4, "f4": 5, "f8": 6, "u1": 7, "u2": 8, "u4": 9, "i8": 10, "u8": 11}
_MOVED_TO_ENCODING = ("bounds", "grid_mapping", "formula_terms", "cell_measures")
_PACKING = ("dtype", "scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")


def _stored_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype({"b1": "i1", "f2": "f4", "f16": "f8"}.get(dtype.str[1:], dtype.str[1:]))


def _encoded(variable: xr.Variable) -> xr.Variable | None:
    """Dates become numbers and text characters, as in a file. Numbers stay unpacked, and are not loaded yet."""
    if not isinstance(variable.dtype, np.dtype) or variable.dtype.kind in "cV" or variable.size == 0:
        return None
    if variable.dtype.kind in "fiub":
        return variable
    values = np.asarray(variable.values)
    if values.dtype.kind in "mM" or hasattr(values.flat[0], "calendar"):
        attributes = {key: value for key, value in variable.attrs.items() if key not in ("units", "calendar")}
        encoding = {key: variable.encoding[key] for key in ("units", "calendar") if key in variable.encoding}
        dates = xr.Variable(variable.dims, values, attributes, encoding | {"dtype": np.dtype("f8")})
        return xr.conventions.encode_cf_variable(dates)
    if values.dtype.kind != "S":
        values = np.char.encode(values.astype(str), "utf-8", "replace")
    characters = np.ascontiguousarray(values).view("S1").reshape(*values.shape, -1)
    return xr.Variable((*variable.dims, f"string{values.itemsize}"), characters, variable.attrs)


def _attributes_of(dataset: xr.Dataset, name: Hashable, variable: xr.Variable) -> dict[Hashable, Any]:
    encoding = dataset.variables[name].encoding
    attributes: dict[Hashable, Any] = {key: encoding[key] for key in _MOVED_TO_ENCODING if key in encoding}
    attributes |= variable.attrs
    if name in dataset.data_vars and "coordinates" not in attributes:
        along = [str(other) for other in dataset[name].coords if other not in dataset.dims]
        stated = [other for other in (encoding.get("coordinates") or "").split() if other in dataset.variables]
        attributes["coordinates"] = " ".join(stated or along)
    if "scale_factor" in encoding or "add_offset" in encoding:  # a range of whole numbers is of the packed values
        scale, offset = float(encoding.get("scale_factor", 1)), float(encoding.get("add_offset", 0))
        for key, margin in (("valid_min", -0.5), ("valid_max", 0.5), ("valid_range", [-0.5, 0.5])):
            if np.asarray(attributes.get(key, 0.0)).dtype.kind in "iu":
                limits = sorted((np.atleast_1d(attributes.pop(key)) + margin) * scale + offset)
                swapped = {"valid_min": "valid_max", "valid_max": "valid_min"} if scale < 0 else {}
                attributes[swapped.get(key, key)] = limits
    return attributes


def _fits_encoding(values: NDArray[Any], encoding: Mapping[Hashable, Any]) -> bool:
    stored = np.dtype(encoding.get("dtype", values.dtype))
    if stored.kind not in "iu" or values.dtype.kind != "f":
        return True
    packed = np.rint((values - encoding.get("add_offset", 0)) / encoding.get("scale_factor", 1))
    limits: np.iinfo[Any] = np.iinfo(f"u{stored.itemsize}" if encoding.get("_Unsigned") == "true" else stored)
    filled = any(np.isin(packed, encoding[key]).any() for key in ("_FillValue", "missing_value") if key in encoding)
    return not (filled or (packed < limits.min).any() or (packed > limits.max).any())


class GivenDataset:
    """Fills in a `struct given_dataset`, and keeps all that it points to."""

    def __init__(
        self, name: str, dataset: xr.Dataset, member_dimensions: Collection[str], given: Any, callbacks: Callbacks
    ) -> None:
        self._original = dataset
        self._dataset = dataset = unstacked(dataset, member_dimensions)
        self._kept: list[Any] = []
        encoded = ((name, _encoded(variable)) for name, variable in dataset.variables.items())
        self._variables = [(name, variable) for name, variable in encoded if variable is not None]
        self._forecasts: dict[int, NDArray[Any]] = {}
        self._analyses: dict[int, NDArray[Any]] = {}
        given.name = self._text(name)
        given.array_count = len(self._variables)
        given.arrays = self._new("struct given_array[]", [self._array(*pair) for pair in self._variables])
        given.attribute_count, given.attributes = self._attributes(dataset.attrs)
        given.fetch = self._fetcher = callbacks.wrap(ffi.typeof(given.fetch), self._fetch, ffi.NULL)

    def _new(self, kind: str, value: Any) -> Any:
        self._kept.append(ffi.new(kind, value))
        return self._kept[-1]

    def _text(self, text: object) -> Any:
        return self._new("char[]", text if isinstance(text, bytes) else bytes_of(str(text).partition("\0")[0]))

    def _attributes(self, attributes: Mapping[Hashable, Any]) -> tuple[int, Any]:
        items: list[tuple[Any, ...]] = []
        for name, value in attributes.items():
            if isinstance(value, str | bytes):
                items.append((self._text(name), self._text(value.strip()), _NETCDF_TYPES["S1"]))
            elif (array := _numbers_in(value)) is not None:
                kind, numbers = _NETCDF_TYPES[_stored_type(array.dtype).str[1:]], array.astype(float).tolist()
                items.append((self._text(name), ffi.NULL, kind, array.size, self._new("double[]", numbers)))
        return len(items), self._new("struct attribute[]", items)

    def _array(self, name: Hashable, variable: xr.Variable) -> tuple[Any, ...]:
        return (
            self._text(name),
            _NETCDF_TYPES[_stored_type(variable.dtype).str[1:]],
            variable.ndim,
            self._new("char *[]", [self._text(dimension) for dimension in variable.dims]),
            self._new("size_t[]", variable.shape),
            *self._attributes(_attributes_of(self._dataset, name, variable)),
        )

    def _fetch(self, index: int, for_analysis: bool, strides: Any, _: Any) -> Any:
        if index not in self._forecasts:
            variable = self._variables[index][1]
            self._forecasts[index] = np.asarray(variable.values, _stored_type(variable.dtype))
        if for_analysis:
            self._analyses[index] = self._forecasts[index].copy()
        array = (self._analyses if for_analysis else self._forecasts)[index]
        strides[0 : array.ndim] = array.strides
        return ffi.cast("void *", array.__array_interface__["data"][0])

    def close(self) -> None:
        """The callback refers to this object, which would otherwise hold its arrays until a collection."""
        del self._fetcher

    def analysis(self, warnings: list[str]) -> xr.Dataset:
        """What was not analysed is shared with the forecast."""
        result = self._original.copy()
        for index, values in self._analyses.items():
            name, forecast = self._variables[index]
            variable = forecast.copy(deep=False, data=values.astype(forecast.dtype, copy=False))
            variable.attrs.pop("checksum", None)  # a model would refuse one that no longer fits
            if "actual_range" in variable.attrs and "scale_factor" not in variable.attrs:
                variable.attrs["actual_range"] = np.array([np.nanmin(values), np.nanmax(values)])
            if not _fits_encoding(values, variable.encoding):
                variable.encoding = {key: value for key, value in variable.encoding.items() if key not in _PACKING}
                warnings.append(f"the analysis of {name} goes beyond its packed range, so it will be saved unpacked")
            if self._dataset.variables[name].dtype.kind in "mM":
                variable = xr.conventions.decode_cf_variable(name, variable, decode_timedelta=True)
            result[name] = restacked(variable, self._dataset, self._original, name)
        return result


def _numbers_in(value: Any) -> NDArray[Any] | None:
    items = value if isinstance(value, list | tuple) else [value]
    numeric = all(not isinstance(item, list | tuple) and np.asarray(item).dtype.kind in "fiub" for item in items)
    return np.hstack([np.ravel(item) for item in items]) if items and numeric else None
