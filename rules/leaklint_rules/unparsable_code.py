"""## What it finds

Code that is not Python, once notebook magics and Python 2's `print` are accounted for. Also a
fence in a text notebook that is never closed.

## Why it matters

The rest of the file is still analysed, but a leak in the skipped code cannot be seen. The
finding is a note, so that one old cell does not block a commit.

## Leaky

```python
import sklearn

scores = [0.8, 0.9
```

## Clean

```python
import sklearn

scores = [0.8, 0.9]
```

## Limits

A file with no sign of machine learning is not parsed at all, unless `--parse-all` is given.
"""

import ast
from collections.abc import Iterator

from leaklint.api import Finding, Rule, Severity, Site, Trace


def check(trace: Trace) -> Iterator[Finding]:
    for cell in trace.document.cells:
        for gap in cell.unparsed:
            place = ast.Pass(
                lineno=gap.line,
                col_offset=gap.column - 1,
                end_lineno=gap.end_line,
                end_col_offset=gap.end_column - 1,
            )
            yield Finding(
                Site(cell, place, place),
                f"this code could not be parsed: {gap.reason}",
                "Mend or remove it; the rest of the file is analysed without it",
                "skipped",
            )


RULE = Rule(
    code="LL001",
    name="unparsable-code",
    summary="A cell or statement could not be parsed",
    page=__doc__ or "",
    severity=Severity.NOTE,
    check=check,
)
