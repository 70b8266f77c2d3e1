"""`python -m leaklint`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder first, where a user's `tokenize.py` would be imported and run.
    if not sys.flags.safe_path and sys.path[0] in ("", os.getcwd()):
        del sys.path[0]

    from leaklint.cli import main

    main()
