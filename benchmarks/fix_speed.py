"""How the time of `--diff` grows with the number of leaks in one file.

Usage: python benchmarks/fix_speed.py
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

START = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler

df = pd.read_csv("table.csv")
"""
FILL = 'df["c{n}"] = df["c{n}"].fillna(df["c{n}"].mean())\n'
SCALE = 'X{n} = StandardScaler().fit_transform(df[["a", "b"]] + {n})\n'
HOLD_OUT = """\
X_train, X_test, y_train, y_test = train_test_split(X{n}, df["y"], random_state={n})
print(Ridge().fit(X_train, y_train).score(X_test, y_test))
"""
FOLDS = 'print(cross_val_score(Ridge(), X{n}, df["y"]).mean())\n'
# For each kind of file: the lines of one leak, and those that follow the last.
KINDS = {
    "fills before one split": (FILL, 'X0 = df.drop(columns="y")\n' + HOLD_OUT.format(n=0)),
    "separate hold-outs": (SCALE + HOLD_OUT, ""),
    "separate folds": (SCALE + FOLDS, ""),
}
SIZES = (30, 300)


def seconds(leak: str, end: str, count: int) -> float:
    """Processor time, which other work on the machine changes less than the wall's."""
    with tempfile.TemporaryDirectory() as folder:
        code = START + "".join(leak.format(n=n) for n in range(count)) + end
        Path(folder, "leaks.py").write_text(code, encoding="utf-8")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "leaklint", "check", "--diff", "--no-cache"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if f"would fix {count} findings" not in run.stderr:
        sys.exit(f"not all {count} leaks were fixed: {run.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    print("| leaks |", " | ".join(f"{size}, s" for size in SIZES), "|")
    print("| --- |" + " ---: |" * len(SIZES))
    for kind, (leak, end) in KINDS.items():
        times = (f"{seconds(leak, end, size):.1f}" for size in SIZES)
        print(f"| {kind} |", " | ".join(times), "|", flush=True)


if __name__ == "__main__":
    main()
