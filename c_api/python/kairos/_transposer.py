from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import numbers, pointer_to
from ._library import check, lib, new_handle
from ._ranks import Ranks


class Transposer:
    """From one member per group of ranks, as models run, to all members of some rows on each rank, and back.

    In the model this rank holds the state rows `model_rows` of `member`. For a `Filter` it holds `count` rows of all
    members, numbered from 0 in rank order. Every rank makes every call.
    """

    def __init__(self, comm: Any, member: int, model_rows: ArrayLike, count: int) -> None:
        self._ranks, self._count = Ranks(comm), count
        self._handle = new_handle("kairos_transposer", lib.kairos_transposer_destroy)
        with self._ranks.agreeing():
            rows = numbers(model_rows, (None,), "model_rows", np.int64)
        self._model_count = len(rows)
        check(lib.kairos_python_transposer_create(self._ranks.handle, member, len(rows), rows, count, self._handle))
        self._members = int(max(self._ranks.gather(member))) + 1

    def to_ensemble(self, state: ArrayLike) -> NDArray[np.float64]:
        """Gives (members, count) for the values of this rank's `model_rows`."""
        with self._ranks.agreeing():
            values = numbers(state, (self._model_count,), "state")
        ensemble = np.empty((self._members, self._count))
        check(lib.kairos_transposer_to_ensemble(self._handle[0], values, pointer_to(ensemble), self._count))
        return ensemble

    def to_model(self, ensemble: ArrayLike) -> NDArray[np.float64]:
        """The reverse of `to_ensemble`."""
        with self._ranks.agreeing():
            values = numbers(ensemble, (self._members, self._count), "ensemble")
        state = np.empty(self._model_count)
        check(lib.kairos_transposer_to_model(self._handle[0], values, self._count, pointer_to(state)))
        return state
