"""What a rule is: metadata, a query over the trace, and perhaps a rewrite."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from leaklint.diagnostic import Confidence, Fix, Severity

if TYPE_CHECKING:
    from leaklint.trace.site import Site
    from leaklint.trace.table_facts import Guess
    from leaklint.trace.trace import Trace


@dataclass(frozen=True)
class Finding:
    """What a rule's query yields. `evidence` hands the facts behind it to the rule's rewrite.

    `guesses` are those that it rests on. With any, its confidence is medium.
    """

    site: Site
    message: str
    help: str
    label: str = ""
    related: tuple[tuple[Site, str], ...] = ()
    severity: Severity | None = None
    confidence: Confidence = "high"
    evidence: object = None
    guesses: frozenset[Guess] = frozenset()


@dataclass(frozen=True)
class Rule:
    """`page` is the rule's manual in Markdown; `severity` holds unless a finding sets its own.

    `dependable_rewrite` says that the rewrite declines by itself whatever its trial would reject.
    It gets the trial all the same.

    Where a finding can go while its leak stays, `proof` is given the traces before and after a
    rewrite, and says what is still wrong.
    """

    code: str
    name: str
    summary: str
    page: str
    severity: Severity
    check: Callable[[Trace], Iterable[Finding]]
    rewrite: Callable[[Trace, Finding], Fix | None] | None = None
    default: bool = True
    dependable_rewrite: bool = False
    proof: Callable[[Trace, Trace], str | None] | None = None
