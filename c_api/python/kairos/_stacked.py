"""Datasets with a MultiIndex, as `stack` and `set_index` make them. A file has no such thing, so it is undone."""

from collections.abc import Collection, Hashable
from math import prod

import pandas as pd
import xarray as xr

# Scattered points also span a grid, with a row and a column for each, but they fill next to nothing of it.
_LEAST_SHARE_OF_A_GRID = 0.05


def _multi_indexes(dataset: xr.Dataset) -> dict[Hashable, pd.MultiIndex]:
    indexes = {dimension: dataset.indexes.get(dimension) for dimension in dataset.dims}
    return {dimension: index for dimension, index in indexes.items() if isinstance(index, pd.MultiIndex)}


def _is_grid(dataset: xr.Dataset, dimension: Hashable, index: pd.MultiIndex) -> bool:
    """Whether the index runs through a grid, of which it may lack some cells, such as those on land."""
    lengths = index.remove_unused_levels().levshape
    if not index.is_unique:
        return False
    if len(index) == prod(lengths):
        return True

    coordinates = {name for name, coordinate in dataset.coords.items() if dimension in coordinate.dims}
    would_lack_coordinates = bool(coordinates - {dimension, *index.names})
    shares_lines = len(index) >= 2 * max(lengths)
    return shares_lines and len(index) >= _LEAST_SHARE_OF_A_GRID * prod(lengths) and not would_lack_coordinates


def unstacked(dataset: xr.Dataset, member_dimensions: Collection[str]) -> xr.Dataset:
    """A stacked grid gets its own dimensions back. Any other MultiIndex leaves its levels as plain coordinates."""
    indexes = _multi_indexes(dataset)
    if not indexes:
        return dataset

    plain = dataset
    for dimension, index in indexes.items():
        if dimension not in member_dimensions and _is_grid(plain, dimension, index):
            plain = plain.unstack(dimension)
        else:
            plain = plain.reset_index(dimension)

    plain = plain.copy()
    for name in plain.variables.keys() & dataset.variables.keys():
        plain.variables[name].attrs = dataset.variables[name].attrs
        plain.variables[name].encoding = dataset.variables[name].encoding
    return plain


def restacked(variable: xr.Variable, plain: xr.Dataset, dataset: xr.Dataset, name: Hashable) -> xr.Variable:
    """A variable of `plain`, which `unstacked` made of `dataset`, in the layout that it has there."""
    original = dataset.variables[name]
    for dimension, index in _multi_indexes(dataset).items():
        if dimension in original.dims and dimension not in variable.dims:
            places = {level: plain.indexes[level].get_indexer(index.get_level_values(level)) for level in index.names}
            variable = variable.isel({level: xr.Variable([dimension], each) for level, each in places.items()})
    return variable.transpose(*original.dims)
