"""Runs inside the user's interpreter, where leaklint need not be installed, and records scores.

It is copied there as `_leaklint_probe`. It imports nothing of leaklint's, and keeps to the syntax
of old versions of Python. Its job file names the instrumented code, the seed and the log.
"""

from __future__ import annotations

import builtins
import json
import numbers
import os
import random
import sys
import traceback
import types
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from typing import Any

MODULE = "_leaklint_probe"
JOB = "LEAKLINT_MEASURE_JOB"
RECORD = "__leaklint_record__"

_MOST_FOLDS = 1000


def record(number: int, value: Any) -> Any:
    """Logs a score, and hands it on untouched."""
    with suppress(Exception):
        _log({"probe": number, "value": _as_number(value)})
    return value


def _as_number(value: Any) -> float:
    """The scores of folds count as their mean. Whatever is no score raises, as a count does."""
    if isinstance(value, dict):
        value = value["test_score"]
    plain = value.tolist() if hasattr(value, "tolist") and len(value.shape) < 2 else value
    scores = plain if isinstance(plain, list) and len(plain) <= _MOST_FOLDS else [plain]
    if any(not isinstance(s, numbers.Real) or isinstance(s, numbers.Integral) for s in scores):
        raise TypeError
    return sum(map(float, scores)) / len(scores)


def _log(entry: dict[str, Any]) -> None:
    # A line at a time, since workers of the program may be writing too.
    with open(os.environ[JOB] + ".log", "a", encoding="utf-8") as log:
        log.write(json.dumps(entry) + "\n")


def prepare(names: dict[str, Any]) -> dict[str, Any]:
    """Seeds the generators, and has the project's modules load in their instrumented form."""
    with open(os.environ[JOB], encoding="utf-8") as stream:
        job: dict[str, Any] = json.load(stream)
    # As a global too, so that it travels with a function that is pickled for a worker.
    names[RECORD] = vars(builtins)[RECORD] = record
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        code = job["modules"].get(os.path.realpath(loader.path))
        return usual(loader, name) if code is None else _compiled(code, loader.path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    _seed(job["seed"], job["libraries"])
    return job


def _compiled(code: str, path: str) -> types.CodeType:
    return compile(code, path, "exec", dont_inherit=True)


def _seed(seed: int, libraries: list[str]) -> None:
    random.seed(seed)
    with suppress(ImportError):
        numpy = __import__("numpy").random
        numpy.seed(seed)
        fresh, seeds = numpy.default_rng, numpy.SeedSequence(seed)
        numpy.default_rng = lambda seed=None: fresh(seeds.spawn(1)[0] if seed is None else seed)
    with suppress(ImportError):
        if "torch" in libraries:
            __import__("torch").manual_seed(seed)
        if "tensorflow" in libraries:
            __import__("tensorflow").random.set_seed(seed)


def run_script() -> None:
    main = types.ModuleType("__main__")
    job = prepare(vars(main))
    main.__file__ = job["script"]
    sys.modules["__main__"], sys.argv = main, [job["script"], *job["arguments"]]
    sys.path[0] = os.path.dirname(job["script"])
    try:
        exec(_compiled(job["modules"][job["script"]], job["script"]), vars(main))
    except BaseException as error:
        if isinstance(error, SystemExit) and not error.code:
            raise
        frames = [(at.filename, at.lineno) for at in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            frames.append((error.filename or "", error.lineno))
        _log({"error": type(error).__name__, "text": str(error), "frames": frames})
        raise
