"""A user's project in a temporary folder, and small programs to put in it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).parent.parent
COMMAND = (sys.executable, "-m", "leaklint")

LOAD = """\
import pandas as pd
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

wines = pd.read_csv("wines.csv")
X, y = wines.drop(columns="grade"), wines["grade"]
"""
SCALE = "X = StandardScaler().fit_transform(X)\n"
SCORE = """\
X_train, X_test, y_train, y_test = train_test_split(X, y)
print(SVC().fit(X_train, y_train).score(X_test, y_test))
"""
TUNE = """\
search = GridSearchCV(SVC(), {"gamma": [0.01, 0.1]}).fit(X, y)
print(search.best_score_)
"""
LEAKY = LOAD + SCALE + SCORE
"""LL101, on line 8 and from column 5."""
TUNED = LOAD + TUNE
"""LL301, on line 9."""
CLEAN = LOAD + SCORE


def notebook(
    *sources: str, tags: dict[int, list[str]] | None = None, indent: int | None = 1
) -> str:
    """A title in Markdown, then a code cell for each source: the first of them is cell 2."""
    cells: list[dict[str, Any]] = [{"cell_type": "markdown", "metadata": {}, "source": ["# Wine"]}]
    for number, source in enumerate(sources, 2):
        cells.append(
            {
                "cell_type": "code",
                "execution_count": None,
                "metadata": {"tags": tags[number]} if tags and number in tags else {},
                "outputs": [],
                "source": source.removesuffix("\n").splitlines(keepends=True),
            }
        )
    content = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(content, indent=indent) + "\n"


def quarto(*sources: str) -> str:
    """A title, then a fence for each source."""
    return "# Wine\n" + "".join(f"\n```{{python}}\n{source}```\n" for source in sources)


LEAKY_NOTEBOOK = notebook(LOAD, SCALE, SCORE)
"""LL101, in cell 3."""


HELPER = """\
from sklearn.preprocessing import StandardScaler


def prepare(table):
    return StandardScaler().fit_transform(table)
"""
"""As `features.py`, the cause of an LL101 on line 5 for each `CALLER`."""
HARMLESS_HELPER = "def prepare(table):\n    return table\n"
CALLER = LOAD + "from features import prepare\nX = prepare(X)\n" + SCORE
"""The call is on line 9."""
PREPARE = """\
import pandas as pd

wines = pd.read_csv("raw.csv")
wines.to_csv("wines.csv", index=False)
"""
ENCODING = 'wines["typical"] = wines.groupby("estate")["grade"].transform("mean")\n'
LEAKY_PREPARE = PREPARE.replace("wines.to_csv", ENCODING + "wines.to_csv")
"""The cause of an LL102 on line 4 for `CLEAN`, which reads what it writes."""


def environment() -> dict[str, str]:
    """The caller's, without what would change leaklint's output or point git elsewhere."""
    dropped = ("LEAKLINT_", "GIT_DIR", "GIT_INDEX", "GIT_WORK", "NO_COLOR", "FORCE_COLOR")
    # Without bytecode, each of some hundred runs would compile leaklint again.
    dropped += ("PYTHONDONTWRITEBYTECODE",)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    for role in ("AUTHOR", "COMMITTER"):
        kept |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    return kept | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8", "GIT_CONFIG_GLOBAL": os.devnull}


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)


@dataclass(frozen=True)
class Project:
    root: Path
    env: dict[str, str] = field(default_factory=environment)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name: str) -> str:
        return (self.root / name).read_bytes().decode()

    def call(
        self, argv: Sequence[str | Path], *, stdin: str = "", cwd: str = ".", **env: str
    ) -> Run:
        done = subprocess.run(
            argv,
            cwd=self.root / cwd,
            env=self.env | env,
            input=stdin.encode(),
            capture_output=True,
            check=False,
        )
        out, err = (data.decode(errors="surrogateescape") for data in (done.stdout, done.stderr))
        return Run(done.returncode, out, err)

    def run(self, *arguments: str, **how: str) -> Run:
        return self.call([*COMMAND, *arguments], **how)

    def check(self, *arguments: str, **how: str) -> Run:
        return self.run("check", *arguments, **how)

    def report(self, *arguments: str, **how: str) -> Any:
        run = self.check("--output-format", "json", *arguments, **how)
        assert run.out, run.err
        return run.json

    def found(self, *arguments: str, **how: str) -> list[str]:
        """Each finding as `path code`. There must be no errors."""
        report = self.report(*arguments, **how)
        assert report["errors"] == []
        return [f"{d['path']} {d['code']}" for d in report["diagnostics"]]

    def git(self, *arguments: str) -> str:
        run = self.call(["git", *arguments])
        assert run.status == 0, run.out + run.err
        return run.out

    def install(self, name: str, code: str, group: str = "leaklint.rules") -> Path:
        """Install a module as a plugin, for this project's runs. It must define `PLUGIN`."""
        site = self.root.with_name("site")
        info = site / f"{name}-1.0.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {name}:PLUGIN\n")
        module = site / f"{name}.py"
        shutil.rmtree(site / "__pycache__", ignore_errors=True)
        module.write_text(textwrap.dedent(code))
        others = [p for p in self.env.get("PYTHONPATH", "").split(os.pathsep) if p != str(site)]
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(site), *others]))
        return module


def renaming_plugin(replacement: str, *, more: str = "") -> str:
    """A rule, TM001, that flags each name `legacy` and offers to replace it by `replacement`."""
    return f"""
import ast
from leaklint.api import Edit, Finding, Fix, Rule, Severity, Site

def check(trace):
    for cell in trace.document.cells:
        for statement in cell.body:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and node.id == "legacy":
                    yield Finding(Site(cell, node, statement), "`legacy` is used", "Replace it")

def rewrite(trace, finding):
    at = finding.site.location()
    edit = Edit(at.cell, at.line, at.column, at.end_line, at.end_column, {replacement!r})
    return Fix("Replace `legacy`", True, None, (edit,))

{textwrap.dedent(more)}
PLUGIN = Rule("TM001", "legacy-name", "An old name", "Its page.", Severity.WARNING, check, rewrite)
"""
