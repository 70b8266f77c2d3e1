"""Why a file was not analysed or not written. Messages read on from the file's name."""


class SourceError(Exception):
    """The file cannot be read, is past a limit, or cannot be written safely."""


class SkippedSource(Exception):
    """The notebook is sound but not in Python, which deserves a notice and no more."""
