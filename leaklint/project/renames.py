"""Recognises a file under a new name by a sample of its lines."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable

from leaklint.source.project import text_of_file

_SAMPLE_SIZE = 12
# What a formatter changes, and the lines that most scripts share.
_LAYOUT = b" \t\"'"
_COMMON = (b"#", b"import ", b"from ")


def sample_of(path: str) -> str:
    """The lowest hashes of a file's lines: an edit to a few lines leaves most of them in place."""
    return " ".join(sorted(_hashes(path))[:_SAMPLE_SIZE])


def successor(old: str, sample: str, candidates: Iterable[str]) -> str | None:
    """The one file that is most like the one that has gone. It must hold most of the sample."""
    wanted = set(sample.split())
    ranked = [
        (-len(wanted & _hashes(path)), os.path.basename(path) != os.path.basename(old), path)
        for path in candidates
    ]
    shared, _, best = min(ranked, default=(0, False, ""))
    return best if -shared * 2 > len(wanted) else None


def _hashes(path: str) -> set[str]:
    lines = (line.strip() for line in text_of_file(os.path.abspath(path)).splitlines())
    code = (line.translate(None, _LAYOUT) for line in lines if not line.startswith(_COMMON))
    return {f"{zlib.crc32(line) >> 8:06x}" for line in code if line}
