"""leaklint's built-in rules, one to a module."""

from leaklint.rule import Rule

RULES: tuple[Rule, ...] = ()
