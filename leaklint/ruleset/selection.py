"""The installed rules as plain data, and how codes, prefixes and names select among them.

Selection works on this description so that a cached run need not import a single rule.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from leaklint.diagnostic import Severity

UNUSED_SUPPRESSION = "LL002"


class UnknownRuleError(ValueError):
    """A selector names no rule."""


@dataclass(frozen=True)
class RuleInfo:
    code: str
    name: str
    summary: str
    page: str
    severity: Severity
    default: bool


@dataclass(frozen=True)
class Selection:
    """What a configuration file or the command line asks for. `select` starts afresh."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True)
class RuleIndex:
    """`extended` says that a third-party plugin is installed; `failures` names broken ones."""

    rules: tuple[RuleInfo, ...]
    extended: bool = False
    failures: tuple[str, ...] = ()

    @property
    def defaults(self) -> frozenset[str]:
        return frozenset(rule.code for rule in self.rules if rule.default)

    def matching(self, selector: str) -> frozenset[str]:
        return frozenset(
            rule.code
            for rule in self.rules
            if selector in ("ALL", rule.name) or (selector and rule.code.startswith(selector))
        )

    def codes(self, selector: str) -> frozenset[str]:
        """Like `matching`, but a selector that names nothing is an error."""
        found = self.matching(selector)
        # It may name a rule of the plugin that failed, which must not stop the others.
        if not found and not self.failures:
            raise UnknownRuleError(self.unknown(selector))
        return found

    def unknown(self, selector: str) -> str:
        words = [word for rule in self.rules for word in (rule.code, rule.name)]
        return f"unknown rule `{selector}`; {suggestion(selector, words)}"

    def apply(self, selection: Selection, codes: frozenset[str]) -> frozenset[str]:
        """The more specific selector wins, and `ignore` wins a tie."""
        enabled = set(codes if selection.select is None else ())
        wishes = [(word, False) for word in (*(selection.select or ()), *selection.extend_select)]
        wishes += [(word, True) for word in selection.ignore]
        for word, ignored in sorted(wishes, key=lambda wish: (self._reach(wish[0]), wish[1])):
            enabled = enabled - self.codes(word) if ignored else enabled | self.codes(word)
        return frozenset(enabled)

    def _reach(self, selector: str) -> int:
        if selector == "ALL":
            return 0
        return next((len(r.code) for r in self.rules if r.name == selector), len(selector))


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of an error message: the known word that is closest to `word`."""
    from difflib import SequenceMatcher

    def likeness(candidate: str) -> float:
        return SequenceMatcher(None, word.lower(), candidate.lower()).ratio()

    return f"did you mean `{max(known, key=likeness, default='')}`?"
