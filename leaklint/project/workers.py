"""Checks files in other processes, one file at a time each, so that a crash has one suspect.

`ProcessPoolExecutor` fails every pending task when a worker dies, and cannot say which task did it.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from leaklint.project.file_check import check
from leaklint.project.task import Task
from leaklint.report.results import FileResult
from leaklint.source import run_deep

_FILES_PER_FULL_COLLECTION = 100


@dataclass
class _Worker:
    process: BaseProcess
    pipe: Connection
    index: int = 0


def check_in_workers(tasks: Sequence[Task], jobs: int) -> Generator[tuple[Task, FileResult]]:
    """Yields results as they come. Closing the generator kills the workers."""
    waiting = deque(range(len(tasks)))
    busy: dict[object, _Worker] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                try:
                    worker = _start(tasks)
                except OSError:
                    # The system allows no more processes, so make do with those there are.
                    jobs = len(busy)
                    break
                busy[worker.pipe] = worker
                _assign(worker, waiting.popleft())
            if not busy:
                task = tasks[waiting.popleft()]
                yield task, check(task)
                continue
            for pipe in wait([worker.pipe for worker in busy.values()]):
                worker = busy[pipe]
                task = tasks[worker.index]
                try:
                    result: FileResult = worker.pipe.recv()
                except (EOFError, OSError):
                    result = FileResult(task.path, errors=(_cause_of_death(worker.process),))
                    _stop(busy.pop(pipe))
                else:
                    if waiting:
                        _assign(worker, waiting.popleft())
                    else:
                        _stop(busy.pop(pipe))
                yield task, result
    finally:
        for worker in busy.values():
            _stop(worker)


def _start(tasks: Sequence[Task]) -> _Worker:
    ours, theirs = multiprocessing.Pipe()
    # A fork keeps what has been imported. macOS's own libraries do not survive one.
    if sys.platform == "linux":
        context = multiprocessing.get_context("fork")
    else:
        context = multiprocessing.get_context("spawn")
    process = context.Process(target=_serve, args=(tasks, theirs), daemon=True)
    with theirs:
        process.start()
    return _Worker(process, ours)


def _assign(worker: _Worker, index: int) -> None:
    worker.index = index
    # If it has died, the next read says so.
    with suppress(OSError):
        worker.pipe.send(index)


def _stop(worker: _Worker) -> None:
    worker.process.kill()
    worker.process.join()
    worker.pipe.close()


def _cause_of_death(process: BaseProcess) -> str:
    process.join(timeout=1)
    code = process.exitcode or 0
    how = f"exit status {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"
    return f"was not checked: the worker process died on it ({how})"


def _serve(tasks: Sequence[Task], pipe: Connection) -> None:
    # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        run_deep(lambda: _answer(tasks, pipe))


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, and one of them may be busy for long."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _answer(tasks: Sequence[Task], pipe: Connection) -> None:
    for number in count(1):
        pipe.send(check(tasks[pipe.recv()]))
        # A trace is full of cycles. They are cheapest to free while they are still fresh.
        gc.collect(0 if number % _FILES_PER_FULL_COLLECTION else 2)
