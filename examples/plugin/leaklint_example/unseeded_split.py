"""## What it finds

A shuffled split without a seed. Each run holds out other rows, so its score cannot be reproduced.
"""

from collections.abc import Iterator

from leaklint.api import Finding, Rule, Severity, Split, Trace


def check(trace: Trace) -> Iterator[Finding]:
    for split in trace.all(Split):
        if split.shuffled and not split.seeded:
            yield Finding(
                split.site,
                message="this split holds out other rows on every run",
                help="Pass `random_state`",
                label="shuffled without a seed",
            )


RULE = Rule(
    code="EX001",
    name="unseeded-split",
    summary="A shuffled split has no seed",
    page=__doc__ or "",
    severity=Severity.WARNING,
    check=check,
)
