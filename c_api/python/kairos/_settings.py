"""Settings, from a dict, YAML text or a file, for the library to check."""

import datetime
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import Error
from ._library import bytes_of, check, lib, new_handle

Settings: TypeAlias = Mapping[str, Any] | str | os.PathLike[str] | None


def path_in(settings: Settings) -> Path | None:
    """Text with no mark of YAML's or XML's in it is a path."""
    if isinstance(settings, str) and settings.strip() and not any(mark in settings for mark in ("\n", ": ", "{", "<")):
        return Path(settings)
    return Path(settings) if isinstance(settings, os.PathLike) else None


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return (value.astype(str) if value.dtype.kind == "M" else value).tolist()
    raise Error(f"the settings hold a {type(value).__name__}, which is no number, text, list or dict", "parameter")


def _yaml(value: Any) -> bytes:
    return bytes_of(json.dumps(value, default=_plain, ensure_ascii=False))


def parameters_from(settings: Settings, overrides: Mapping[str, Any] | None = None) -> Any:
    """The address of a kairos_parameters."""
    handle = new_handle("kairos_parameters", lib.kairos_parameters_destroy)
    if path := path_in(settings):
        check(lib.kairos_parameters_read(bytes_of(path), handle))
    elif isinstance(settings, str):
        check(lib.kairos_parameters_parse(bytes_of(settings), handle))
    else:
        check(lib.kairos_parameters_parse(_yaml(settings or {}), handle))
    for key, value in (overrides or {}).items():
        check(lib.kairos_parameters_set(handle[0], bytes_of(key), _yaml(value)))
    return handle
