"""What the calls of `labkit`, a made-up in-house library, do."""

from leaklint.api import Library, Model, SplitterKind, StepKind, metric, sampler

LIBRARY = Library(
    packages=("labkit",),
    calls={
        "BatchCorrector": StepKind("the offset of each batch"),
        "UnitConverter": StepKind(),
        "RareCaseCopier": sampler(grows=True),
        "PlateFolds": SplitterKind(groups=True),
        "AssayModel": Model,
        "hit_rate": metric,
    },
)
