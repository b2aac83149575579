"""A temporary folder that lasts as long as anything needs its files."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any


def _remove(path: Path, process: int) -> None:
    if os.getpid() == process:  # A forked child leaves it to its parent.
        shutil.rmtree(path, ignore_errors=True)


class Folder:
    """It goes with its last reference. A pickled copy, such as one on a worker of Dask, only borrows it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="kairos-")).absolute()
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid())

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path}
