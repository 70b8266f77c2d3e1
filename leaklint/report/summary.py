"""What is said about a run as a whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from leaklint.diagnostic import Severity
from leaklint.report.results import Plan, Report, Untraced
from leaklint.report.text import count, inert, place


def closing_line(report: Report, *, fixable: bool) -> str:
    """`fixable` says that rewrites were looked for, so that their number means something."""
    files = report.files
    unread = sum(bool(file.errors) for file in files)
    skipped = sum(file.notice is not None for file in files)
    diagnostics = [entry.diagnostic for entry in report.entries]
    levels = Counter(d.severity for d in diagnostics)
    found = count(len(diagnostics), "finding") if diagnostics else "no findings"
    if diagnostics:
        parts = [count(levels[level], level) for level in reversed(Severity) if levels[level]]
        found += f" ({', '.join(parts)})"
    if fixable and (ready := sum(bool(d.fix and d.fix.applicable) for d in diagnostics)):
        found += f", {ready} fixable with --fix"
    if report.baselined:
        found += f", {report.baselined} hidden by the baseline"
    checked = sum(file.digest is not None or not (file.errors or file.notice) for file in files)
    sentences = [f"Checked {count(checked, 'file')}: {found}."]
    if unread:
        sentences.append(f"{count(unread, 'file')} could not be checked in full.")
    if skipped:
        sentences.append(f"Skipped {count(skipped, 'file')}.")
    if checked:
        scores = count(sum(file.scores for file in files), "held-out score")
        lost = count(len(report.untraced), "program")
        sentences.append(f"Followed {scores}{f'; {lost} not followed' * bool(report.untraced)}.")
    return " ".join(sentences) + "\n"


def not_followed(report: Report, most: int | None = None) -> str:
    """A line for each program whose evaluation was lost, or for the first few."""
    lines = [f"not followed: {inert(loss(*each))}" for each in report.untraced[:most]]
    if more := len(report.untraced) - len(lines):
        lines.append(f"not followed: {count(more, 'more program')}, which --statistics lists")
    return "".join(line + "\n" for line in lines)


def loss(path: str, lost: Untraced) -> str:
    cell = "" if lost.cell is None else f"cell {lost.cell}:"
    return f"{path}:{cell}{lost.line}: {lost.message}"


def statistics(report: Report) -> str:
    """The rules by their number of findings, then the programs that were not followed."""
    by_rule: dict[tuple[str, str], list[str]] = {}
    for d in (entry.diagnostic for entry in report.entries):
        by_rule.setdefault((d.code, d.rule), []).append(d.path)
    rows = sorted(by_rule.items(), key=lambda row: (-len(row[1]), row[0]))
    digits = max((len(str(len(found))) for _, found in rows), default=0)
    width = max((len(code + name) for code, name in by_rule), default=0) + 2
    table = "".join(
        f"{len(found):>{digits}}  {f'{code}  {name}':<{width}}  "
        f"in {count(len(set(found)), 'file')}\n"
        for (code, name), found in rows
    )
    return table + not_followed(report)


def next_steps(report: Report) -> str:
    """For someone who meets leaklint for the first time, as the hook that stops a commit."""
    if not (entries := report.entries):
        return ""
    code = entries[-1].diagnostic.code
    return (
        f"`leaklint rule {code}` explains a rule; "
        f"`# leaklint: ignore[{code}] reason` on the statement silences one finding.\n"
    )


def fixed(plans: Mapping[str, Plan], report: Report) -> str:
    """What `--fix` did, and what the user has to do next."""
    if not plans:
        return "Nothing could be fixed automatically.\n" if report.entries else ""
    lines = [f"Fixed {_extent(plans)}; {len(report.entries)} left."]
    notebooks = False
    for plan in plans.values():
        for fix, (first, *_) in plan.fixes:
            lines.append(f"  {place(first)}: {first.code} {inert(fix.title)}")
            notebooks |= first.cell is not None
    again = "run the edited notebooks' cells again from the top" if notebooks else "run it again"
    lines.append(f"Scores will change: review the edited code and {again}.")
    return "".join(line + "\n" for line in lines)


def would_fix(plans: Mapping[str, Plan]) -> str:
    return f"--fix would fix {_extent(plans)}.\n" if plans else "--fix would change nothing.\n"


def _extent(plans: Mapping[str, Plan]) -> str:
    findings = sum(len(removed) for plan in plans.values() for _, removed in plan.fixes)
    return f"{count(findings, 'finding')} in {count(len(plans), 'file')}"
