"""The one rule that looks at other findings instead of the trace, so the engine runs it."""

from __future__ import annotations

from leaklint.diagnostic import Diagnostic, Severity
from leaklint.ruleset.rule import Rule
from leaklint.ruleset.selection import UNUSED_SUPPRESSION, RuleIndex
from leaklint.ruleset.suppression import TAG, Suppression

_PAGE = """\
## What it finds

A `# leaklint: ignore` comment or a `leaklint-ignore` cell tag that silences nothing, or that names
a rule which does not exist.

## Why it matters

A suppression that outlives its leak will hide the next one written in the same place.

## Leaky

```python
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def evaluate(X, y):
    model = make_pipeline(StandardScaler(), SVC())  # leaklint: ignore[LL101] scaled up front
    return cross_val_score(model, X, y)
```

## Clean

```python
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def evaluate(X, y):
    model = make_pipeline(StandardScaler(), SVC())
    return cross_val_score(model, X, y)
```

## Limits

A suppression is judged only if its rules ran, so `--select LL002` alone reports nothing but
unknown names. Use `--extend-select LL002`. Entries of `per-file-ignores` are not judged.
"""

RULE = Rule(
    code=UNUSED_SUPPRESSION,
    name="unused-suppression",
    summary="A suppression comment or cell tag silences nothing",
    page=_PAGE,
    severity=Severity.WARNING,
    check=lambda trace: (),
    default=False,
)


def report_unused(idle: Suppression, ran: frozenset[str], known: RuleIndex) -> Diagnostic | None:
    """None where the suppression may be meant for a rule that did not run."""
    selector = idle.selector
    named = known.defaults if selector is None else known.matching(selector)
    if not (named & known.defaults or named) <= ran or named == {RULE.code}:
        return None
    if idle.scope == "cell":
        message, advice = f"the tag `{TAG}` silences nothing in this cell", "Remove the tag"
    elif not selector:
        message, advice = "this comment silences nothing", "Remove the comment"
    elif named:
        message = f"no `{selector}` finding is left for this comment to silence"
        advice = f"Remove `{selector}` from the comment, or the comment if it names no other rule"
    else:
        message, advice = known.unknown(selector), "Use a code or name that `leaklint rule` lists"
    at = idle.location
    return Diagnostic(
        *(at.path, RULE.code, RULE.name, RULE.severity, "high", message, advice),
        *(at.cell, at.line, at.column, at.end_line, at.end_column),
    )
