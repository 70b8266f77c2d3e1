"""What a rewrite has to know that the trace does not."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from leaklint.rewrite.declined import Declined
from leaklint.trace.trace import Trace

# The release of scikit-learn that first had each thing that a rewrite may write.
_SINCE = {
    r"\b(SimpleImputer|make_column_transformer)\(": (0, 20),
    r"best_estimator_\[-1\]": (0, 21),
    r"\bclip=True": (0, 24),
    r"\bStratifiedGroupKFold\(|\bverbose_feature_names_out=": (1, 0),
    r"\.set_output\(": (1, 2),
    r"\bTargetEncoder\(target_type": (1, 3),
    r"\bparams=\{": (1, 4),
    r"\bTimeSeriesSplit\(.*gap=": (0, 24),
}


class Request:
    """Get it with `trace.remember(Request)`."""

    def __init__(self, trace: Trace) -> None:
        self.sites: frozenset[ast.AST] | None = None
        """The nodes of the findings that are neither silenced nor in a baseline."""
        self.scikit_learn: tuple[int, int] | None = None
        """The newest release that the project allows, if it says."""

    def wants(self, node: ast.AST) -> bool:
        return self.sites is None or node in self.sites

    def require_features(self, texts: Iterable[str]) -> None:
        """Decline new code that the pinned scikit-learn could not run."""
        if self.scikit_learn is None:
            return
        text = "\n".join(texts)
        for pattern, since in _SINCE.items():
            if self.scikit_learn < since and re.search(pattern, text):
                raise Declined(
                    f"it needs scikit-learn {since[0]}.{since[1]}, and an older one is pinned"
                )
