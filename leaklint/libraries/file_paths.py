"""`pathlib` and `os.path`. A path is text, in which the parts that are not known are holes."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Scalar, Value, key_of
from leaklint.interpreter.library import Library
from leaklint.interpreter.lists import pair
from leaklint.interpreter.values import made_from, text_of, text_value
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.storage import streams
from leaklint.trace.marks import ANY, NO_MARKS


def joined(*parts: Value) -> Value:
    text = posixpath.join(*map(text_of, parts)) if parts else "."
    return made_from(text_value(text, NO_MARKS, hash(tuple(map(key_of, parts)))), *parts)


def _changed(path: Value, change: Callable[[str], str]) -> Value:
    text = change(text_of(path))
    return text_value(text, path.own, hash((text, key_of(path))))


def _parent(path: str) -> str:
    unknown = posixpath.basename(path) == ANY and "/" not in path
    return ANY if unknown else posixpath.normpath(posixpath.join(path, ".."))


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0]


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1] or (ANY if path.endswith(ANY) else "")


class Parents(Value):
    """`path.parents`."""

    def __init__(self, path: Scalar) -> None:
        self.path = path

    def item(self, run: Context, key: Value) -> Value:
        if not (isinstance(key, Const) and isinstance(key.value, int) and 0 <= key.value < 50):
            return Scalar()
        upwards = "/.." * key.value
        return _changed(self.path, lambda text: _parent(text + upwards))


def _function(change: Callable[[str], str]) -> Handler:
    return lambda call: _changed(first_argument(call), change)


def _method(change: Callable[[str, str], str]) -> Handler:
    def handle(call: Call) -> Value:
        given = text_of(first_argument(call))
        return _changed(call.receiver or NONE, lambda text: change(text, given))

    return handle


def _extend_search_path(call: Call) -> Value:
    for folder in [*call.args[-1].children()] or call.args[-1:] if call.args else ():
        if ANY not in text_of(folder):
            call.run.add_import_folder(text_of(folder))
    return NONE


LIBRARY = Library(
    packages=("os", "pathlib", "sys", "site"),
    calls={
        **each("path.join Path PurePath PosixPath", lambda call: joined(*call.args)),
        # A relative path stays relative, since the working folder is not known.
        **each("abspath realpath normpath expanduser fspath", first_argument),
        **each("getcwd cwd", lambda call: Const(".")),
        "dirname": _function(_parent),
        "basename": _function(posixpath.basename),
        "path.split": lambda call: pair(
            _function(_parent)(call), _function(posixpath.basename)(call)
        ),
        "splitext": lambda call: pair(_function(_stem)(call), _function(_suffix)(call)),
        **each("sys.path.append sys.path.insert sys.path.extend addsitedir", _extend_search_path),
    },
    constants={"os.pardir": Const(".."), "os.curdir": Const("."), "os.sep": Const("/")},
    text_attributes={
        "parent": lambda path: _changed(path, _parent),
        "parents": Parents,
        "name": lambda path: _changed(path, posixpath.basename),
        "stem": lambda path: _changed(path, lambda text: _stem(posixpath.basename(text))),
        "suffix": lambda path: _changed(path, _suffix),
    },
    scalar_methods={
        # What is read from a path stands for the file, as an open file does.
        **each(
            "resolve absolute expanduser as_posix read read_text read_bytes",
            lambda call: call.receiver or NONE,
        ),
        "open": streams.open_file,
        "joinpath": lambda call: joined(call.receiver or NONE, *call.args),
        "with_suffix": _method(lambda path, suffix: _stem(path) + suffix),
        "with_name": _method(lambda path, name: posixpath.join(posixpath.dirname(path), name)),
    },
)
