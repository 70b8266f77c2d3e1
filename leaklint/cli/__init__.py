"""The `leaklint` command."""

from __future__ import annotations

import gc
import signal
import sys
from typing import NoReturn

# Syntax trees are many small objects that die together, without cycles to speak of. At the usual
# threshold of 700 the collector scans them over and over.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_INTERRUPTED = 128 + signal.SIGINT


def main() -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 5, 5)
    # An exception, unlike the default, lets workers be stopped and temporary files removed.
    signal.signal(signal.SIGTERM, lambda number, _: _interrupt(number))
    try:
        from leaklint.cli.commands import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt as interrupt:
        status = interrupt.args[0] if interrupt.args else _INTERRUPTED
    # The interpreter would otherwise look through everything once more on its way out.
    gc.freeze()
    sys.exit(status)


def _interrupt(number: int) -> NoReturn:
    raise KeyboardInterrupt(128 + number)
