"""Gets a result for every task: from the cache, this process, or workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from leaklint.project.cache import Cache
from leaklint.project.task import Detail, Task
from leaklint.report.results import FileResult, Plan
from leaklint.source.project import forget_files

# Starting a worker takes about as long as checking this many files.
_FILES_PER_WORKER = 3


@dataclass(frozen=True)
class Fixed:
    """`plans` are those that were carried out. `output` is standard input after its fixes."""

    results: list[FileResult]
    plans: dict[str, Plan]
    output: bytes | None


@dataclass(frozen=True)
class Runner:
    """`progress` is told how many files are done, and out of how many."""

    cache: Cache | None
    jobs: int | None
    progress: Callable[[int, int], None]

    def check(self, tasks: Sequence[Task]) -> list[FileResult]:
        """The results, in the order of the tasks."""
        results: dict[str, FileResult] = {}
        if self.cache:
            results = {task.path: hit for task in tasks if (hit := self.cache.result(task))}
        if pending := [task for task in tasks if task.path not in results]:
            with closing(self._work(pending, alone=len(tasks) == 1)) as finished:
                for task, result in finished:
                    results[task.path] = result
                    if self.cache:
                        self.cache.store(task, result)
                    self.progress(len(results), len(tasks))
        return [results[task.path] for task in tasks]

    def plan(self, tasks: Sequence[Task]) -> list[FileResult]:
        return self.check([replace(task, detail=Detail.PLAN) for task in tasks])

    def fix(self, tasks: Sequence[Task]) -> Fixed:
        """Apply the fixes, and check again whatever they may have changed.

        No file is written until all are planned. Otherwise the plan for a notebook would depend on
        whether another worker had already fixed a module that it imports.
        """
        from leaklint.source import SourceError

        planned = self.plan(tasks)
        current = {task.path: task for task in tasks}
        plans: dict[str, Plan] = {}
        refused: dict[str, str] = {}
        for task, result in zip(tasks, planned, strict=True):
            if result.plan:
                try:
                    current[task.path] = _apply(task, result.plan, result.digest)
                    plans[task.path] = result.plan
                except SourceError as error:
                    refused[task.path] = str(error)
        forget_files()
        if self.cache:
            self.cache.forget_digests()
        written = set(map(os.path.realpath, plans))
        stale = [
            task
            for task, result in zip(current.values(), planned, strict=True)
            if (result.entries and task.detail is Detail.FILE_LINES)
            or not written.isdisjoint(map(os.path.realpath, (task.path, *result.imports)))
        ]
        results = {result.path: result for result in (*planned, *self.check(stale))}
        for path, message in refused.items():
            results[path] = replace(results[path], errors=(*results[path].errors, message))
        output = next((task.data for task in current.values() if task.data is not None), None)
        return Fixed(list(results.values()), plans, output)

    def _work(self, tasks: Sequence[Task], *, alone: bool) -> Generator[tuple[Task, FileResult]]:
        from leaklint.project.file_check import check, is_plain_script

        if alone:
            yield tasks[0], check(tasks[0])
            return
        left = []
        for task in tasks:
            if is_plain_script(task):
                yield task, FileResult(task.path)
            else:
                left.append(task)
        # Even with one job, a crash on one file must not take the other files' results with it.
        if left:
            from leaklint.project.workers import check_in_workers

            jobs = self.jobs or min(_processors(), 1 + len(left) // _FILES_PER_WORKER)
            # A long file that came last would keep one worker busy while the others wait.
            yield from check_in_workers(sorted(left, key=_size, reverse=True), jobs)


def _apply(task: Task, plan: Plan, digest: str | None) -> Task:
    from leaklint.check.fix_plan import carry_out
    from leaklint.project.file_check import read_bytes
    from leaklint.source import write_file

    if task.data is not None:
        return replace(task, data=carry_out(plan, task.path, task.data, digest))
    old = read_bytes(task.path)
    write_file(task.path, old, carry_out(plan, task.path, old, digest))
    return task


def _size(task: Task) -> int:
    try:
        return os.path.getsize(task.path)
    except OSError:
        return 0


def _processors() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
