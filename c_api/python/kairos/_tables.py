"""A table of observations as the library takes it: each column is an array of numbers, of times, or of texts' codes."""

from typing import Any

import numpy as np
import pandas as pd

from ._errors import Error
from ._library import bytes_of, ffi, lib

_INTEGER_LIMIT = 10**15  # Longer integers are identifiers, whose last digits a float would lose.


def _named_columns(table: pd.DataFrame, name: str) -> list[tuple[Any, pd.Series]]:
    """The table's columns, after any levels of its index that have names of their own."""
    if table.columns.nlevels > 1:
        raise Error(f"{name} has {table.columns.nlevels} levels of column names; give each column one name")
    unseen = [level for level in table.index.names if level is not None and level not in table.columns]
    columns = list((table.reset_index(unseen) if unseen else table).items())
    for label, column in columns:
        if str(label).lower() == "time" and pd.api.types.infer_dtype(column).startswith("timedelta"):
            raise Error(f"{name} has durations in its column {label}; add the date from which they count")
    return columns


def _numbers_in(column: pd.Series) -> Any:
    """None unless floats hold all that the column does."""
    is_integer = pd.api.types.is_integer_dtype(column.dtype)
    if not is_integer and not pd.api.types.is_float_dtype(column.dtype):
        return None
    numbers = np.ascontiguousarray(column.to_numpy(np.float64, na_value=np.nan))
    return None if is_integer and (np.abs(numbers) >= _INTEGER_LIMIT).any() else numbers


def _seconds_in(column: pd.Series) -> Any:
    """Since 1970, or None unless the column holds times. Those without a zone are in UTC."""
    if not pd.api.types.is_datetime64_any_dtype(column.dtype):
        return None
    in_utc = column.dt.tz_convert(None) if column.dt.tz else column
    return (in_utc.to_numpy().astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _codes_and_texts(column: pd.Series) -> tuple[Any, list[bytes]]:
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # It holds lists, or other things without a hash.
        codes, distinct = pd.factorize(column.map(str, na_action="ignore"))
    return codes.astype(np.int32), [bytes_of(each) for each in distinct]


class GivenTable:
    """Fills in a `struct given_table`, and keeps all that it points to."""

    def __init__(self, table: pd.DataFrame, name: str, described: Any) -> None:
        self._kept: list[Any] = []
        columns = _named_columns(table, name)
        described.name = self._text(bytes_of(name))
        described.row_count = len(table)
        described.column_count = len(columns)
        described_columns = self._keep(ffi.new("struct given_column[]", len(columns)))
        described.columns = described_columns
        for number, (label, column) in enumerate(columns):
            self._describe(label, column, described_columns + number)

    def _keep(self, memory: Any) -> Any:
        self._kept.append(memory)
        return memory

    def _text(self, text: bytes) -> Any:
        return self._keep(ffi.new("char[]", text))

    def _describe(self, label: Any, column: pd.Series, described: Any) -> None:
        described.title = self._text(bytes_of(label))
        for content, convert in ((lib.GIVEN_NUMBERS, _numbers_in), (lib.GIVEN_TIMES, _seconds_in)):
            numbers = convert(column)
            if numbers is not None:
                described.content = content
                described.numbers = self._keep(ffi.from_buffer("double[]", numbers))
                return

        codes, texts = _codes_and_texts(column)
        described.content = lib.GIVEN_TEXTS
        described.codes = self._keep(ffi.from_buffer("int32_t[]", codes))
        described.text_count = len(texts)
        described.texts = self._keep(ffi.new("char *[]", [self._text(text) for text in texts]))
