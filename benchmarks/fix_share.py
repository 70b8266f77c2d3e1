"""How many findings in a folder `--fix` removes, and why it leaves the others.

Usage: python benchmarks/fix_share.py FOLDER

It works on a copy of the folder.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

CHECK = (sys.executable, "-m", "leaklint", "check", "--no-cache", "--output-format", "json")


def findings(folder: Path, *options: str) -> list[dict[str, str]]:
    run = subprocess.run([*CHECK, *options], cwd=folder, capture_output=True, check=False)
    found: list[dict[str, str]] = json.loads(run.stdout)["diagnostics"]
    return found


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "copy"))
        before, after = findings(copy), findings(copy, "--fix")
    found, left = (Counter(each["code"] for each in side) for side in (before, after))
    print("| rule | findings | removed | share |\n| --- | ---: | ---: | ---: |")
    rows = [(code, found[code], left[code]) for code in sorted(found)]
    for code, total, kept in [*rows, ("all", found.total(), left.total())]:
        print(f"| {code} | {total} | {total - kept} | {1 - kept / max(total, 1):.0%} |")
    particular = re.compile(r"`[^`]*`|(?<=line )\d+( of cell \d+)?")
    reasons = Counter(particular.sub("...", each["no_fix"] or "") for each in after)
    print("\n| left | reason |\n| ---: | --- |")
    for reason, count in reasons.most_common(8):
        print(f"| {count} | {reason} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
