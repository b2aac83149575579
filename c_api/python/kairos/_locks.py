"""A lock that a forked child never waits for in vain."""

import os
from threading import RLock
from weakref import WeakSet

from ._errors import Error

_locks: "WeakSet[Lock]" = WeakSet()


def refusal_after_fork(circumstance: str) -> Error:
    return Error(
        f"this process was forked {circumstance}, so it cannot use Kairos; "
        'start a new program instead, as the start method "spawn" does'
    )


class Lock:
    """It is reentrant. In a child that was forked while another thread held it, taking it raises `Error`."""

    def __init__(self) -> None:
        self._lock = RLock()
        self._owner_is_gone = False
        _locks.add(self)

    def __enter__(self) -> None:
        if self._owner_is_gone:
            raise refusal_after_fork("while another thread was calling Kairos")
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def note_fork(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._owner_is_gone = True


def _note_fork_in_child() -> None:
    for lock in _locks:
        lock.note_fork()


os.register_at_fork(after_in_child=_note_fork_in_child)
