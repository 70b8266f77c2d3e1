"""Libraries written out as Python, for those that call back into the user's code.

The interpreter reads a stub as it does the user's own modules. It is never imported or run, and
whatever happens in it is placed at the user's call. `primitives.pyi` lists what it can build on.
"""

from __future__ import annotations

import os

from leaklint.interpreter.library import Stub


def classes(module: str, names: str) -> dict[str, Stub]:
    """Entries for a library's `calls`, which lead to these names in one of the stubs."""
    path = os.path.join(os.path.dirname(__file__), f"{module}.py")
    return {name: Stub(path, name) for name in names.split()}
