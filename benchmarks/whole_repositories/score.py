"""Lints whole repositories, and compares the findings that fail a run with labels."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from checkouts import Record, check, checkout, common_options, read_records

# A report and a finding seldom name quite the same line.
NEARBY_LINES = 2


def is_reported(report: Record, rules: list[str], places: list[Record], slack: int = 0) -> bool:
    spans = (
        span
        for found in report["diagnostics"]
        if found["severity"] != "note" and found["rule"] in rules
        for span in (found, *found["related"])
    )
    return any(
        (span["path"], span["cell"]) == (place["path"], place["cell"])
        and span["line"] - slack <= place["line"] <= span["end_line"] + slack
        for span in spans
        for place in places
    )


def outcome(label: Record, report: Record) -> tuple[str, bool]:
    """The row of the summary that a label belongs to, and whether leaklint agrees with it."""
    if "verdict" not in label:
        rules = [label["rule"], *label.get("also", ())]
        return "reported leaks that are found", is_reported(
            report, rules, label["at"], NEARBY_LINES
        )
    reported = is_reported(report, [label["rule"]], [label])
    if label["verdict"] != "false":
        return "true findings that remain", reported
    # A run that does not end has mended nothing.
    return "false alarms that are gone", not reported and "version" in report


def main() -> None:
    parser = common_options(__doc__)
    parser.add_argument("labels", type=Path, nargs="+", help="files of labels")
    options = parser.parse_args()

    reports: dict[tuple[str, str], Record] = {}
    total: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    for label in (label for path in options.labels for label in read_records(path)):
        key = label["repo"], label["commit"]
        if key not in reports:
            reports[key] = check(options, checkout(options, *key))
        row, agrees = outcome(label, reports[key])
        total[row] += 1
        agreed[row] += agrees
        if options.show and not agrees:
            at = label.get("at", [label])[0]
            place = ":".join(str(at[part]) for part in ("path", "cell", "line") if at[part])
            print(label.get("verdict", "missed"), label["repo"], place, label["rule"], flush=True)
    for row in sorted(total):
        print(f"{row}: {agreed[row]} of {total[row]} ({agreed[row] / total[row]:.0%})")
    print(f"errors and time-outs: {sum(len(report['errors']) for report in reports.values())}")


if __name__ == "__main__":
    main()
