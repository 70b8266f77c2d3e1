"""`leaklint rule`: the list of rules, and their pages."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from leaklint.cli import console
from leaklint.report.style import SEVERITY_COLOURS, Paint
from leaklint.ruleset import registry
from leaklint.ruleset.selection import RuleInfo


def run_rule(selector: str | None) -> int:
    with redirect_stdout(sys.stderr):
        rule_index = registry.rule_index()
    for failure in rule_index.failures:
        console.tell("error", failure)
    word = selector or "ALL"
    exact = [rule for rule in rule_index.rules if word.upper() == rule.code or word == rule.name]
    codes = rule_index.matching(word.upper())
    paint = console.painter(sys.stdout)
    if exact:
        console.write(sys.stdout, _page(exact[0], paint))
    elif codes:
        console.write(sys.stdout, _table([r for r in rule_index.rules if r.code in codes], paint))
    else:
        console.tell("error", rule_index.unknown(word))
        return 2
    return 2 if rule_index.failures else 0


def _table(rules: Sequence[RuleInfo], paint: Paint) -> str:
    codes, names = max(len(r.code) for r in rules), max(len(r.name) for r in rules)
    return "".join(
        f"{paint(rule.code.ljust(codes), bold=True)}  {rule.name:<{names}}  "
        f"{paint(rule.severity.ljust(7), SEVERITY_COLOURS[rule.severity])}  "
        f"{'on ' if rule.default else 'off'}  {rule.summary}\n"
        for rule in rules
    )


def _page(rule: RuleInfo, paint: Paint) -> str:
    state = "on by default" if rule.default else f"off unless `--extend-select {rule.code}`"
    lines = [f"# {rule.code} {rule.name}", "", f"Severity: {rule.severity}; {state}.", ""]
    lines += (rule.page.strip() or rule.summary).split("\n")
    painted, in_code = [], False
    for line in lines:
        in_code ^= line.startswith("```")
        painted.append(paint(line, bold=line.startswith("#") and not in_code) + "\n")
    return "".join(painted)
