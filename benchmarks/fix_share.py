"""How many findings in a folder have an applicable fix, and why the others have none.

Usage: python benchmarks/fix_share.py FOLDER
"""

import re
import sys
from collections import Counter
from pathlib import Path

import leaklint

FAILED_TRIAL = ("the rewritten code", "it would leave", "it would bring", "the finding would")


def main(folder: Path) -> None:
    found: Counter[str] = Counter()
    fixed: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.ipynb")]):
        for diagnostic in leaklint.check_file(path):
            fix = diagnostic.fix
            found[diagnostic.code] += 1
            if fix and fix.applicable:
                fixed[diagnostic.code] += 1
            else:
                reason = (fix and fix.reason) or "the rule has no rewrite"
                rejected[diagnostic.code] += reason.startswith(FAILED_TRIAL)
                reasons[re.sub(r"`[^`]*`|(?<=line )\d+( of cell \d+)?", "_", reason)] += 1
    print("| rule | findings | applicable | share |\n| --- | ---: | ---: | ---: |")
    rows = [(code, found[code], fixed[code]) for code in sorted(found)]
    for code, total, applicable in [*rows, ("all", found.total(), fixed.total())]:
        print(f"| {code} | {total} | {applicable} | {applicable / max(total, 1):.0%} |")
    print(f"\nRejected by their trial: {dict(+rejected)}")
    print("\n| findings | reason for declining |\n| ---: | --- |")
    for reason, count in reasons.most_common(8):
        print(f"| {count} | {reason} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
