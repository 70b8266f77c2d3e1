"""Room to recurse: long method chains and `elif` ladders make trees thousands of levels deep."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

# Windows refuses a stack of 256 MB or more.
STACK_BYTES = 255 * 1024 * 1024
RECURSION_LIMIT = 100_000
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.5

_lock = threading.Lock()
_local = threading.local()
_saved_limits: list[int] = []


def run_deep(function: Callable[[], T]) -> T:
    """Call `function` on a thread with a big stack, and return or raise what it does.

    A call from such a thread runs in place. Ctrl-C reaches the caller at once and stops the thread.
    """
    if getattr(_local, "deep", False):
        return function()
    results: list[T] = []
    errors: list[BaseException] = []
    done = threading.Event()

    def work() -> None:
        _local.deep = True
        try:
            with _raised_recursion_limit():
                results.append(function())
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    thread = threading.Thread(target=work, name="leaklint-deep", daemon=True)
    try:
        _start(thread)
        # Windows does not interrupt a wait that has no timeout.
        while not done.wait(_POLL_SECONDS):
            pass
    except BaseException:
        if thread.ident is not None and not done.is_set():
            _interrupt(thread.ident)
            # Python may abort if it shuts down while the thread is still inside the parser.
            done.wait(_GRACE_SECONDS)
        raise
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]


def _start(thread: threading.Thread) -> None:
    with _lock:
        usual = threading.stack_size(STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)


@contextmanager
def _raised_recursion_limit() -> Iterator[None]:
    """The limit belongs to the process, perhaps a user's kernel: the last one out resets it."""
    with _lock:
        _saved_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(RECURSION_LIMIT, _saved_limits[0]))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_saved_limits.pop())


def _interrupt(thread_id: int) -> None:
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread_id), ctypes.py_object(KeyboardInterrupt)
    )
