"""Replacing a file so that, whatever goes wrong, it holds all the old bytes or all the new."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path

from leaklint.source.errors import SourceError


def write_file(path: str | os.PathLike[str], old: bytes, new: bytes) -> None:
    """Replace the content `old` by `new`, or raise `SourceError` and leave the file alone."""
    if new == old:
        return
    try:
        _replace(Path(os.path.realpath(path)), old, new)
    except OSError as error:
        raise SourceError(f"could not be written: {error.strerror or error}") from error


def _replace(target: Path, old: bytes, new: bytes) -> None:
    import tempfile

    status = target.stat()
    if not stat.S_ISREG(status.st_mode):
        raise SourceError("is not a regular file, so it was not written")
    # A rename asks only the folder for permission, and `os.access` lets root write anything.
    if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise SourceError("is read-only, so it was not written")
    descriptor, temporary = tempfile.mkstemp(prefix=".leaklint-", suffix=".tmp", dir=target.parent)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(new)
            stream.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            # Only root may give a file away, but any member can keep its group.
            for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError):
                    os.chown(temporary, owner, group)
        os.chmod(temporary, stat.S_IMODE(status.st_mode))
        # Compared last, to leave an editor's autosave the shortest time to slip in.
        if target.read_bytes() != old:
            raise SourceError("has changed since it was read, so it was not written")
        os.replace(temporary, target)
    except BaseException:
        # Entering `suppress` would let a pending Ctrl-C in before the file is gone.
        try:  # noqa: SIM105
            os.unlink(temporary)
        except OSError:
            pass
        raise
