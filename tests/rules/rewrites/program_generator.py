"""Puts a small leaky program together. A seed always gives the same one."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from random import Random

import program_pieces as pieces

COMMENT = "# kept"
PLACEHOLDERS = ("TARGET", "MODEL", "METRIC", "BOOSTER", "KIND")
WORDS = {
    "price": ('"price"', "Ridge", "r2_score", "LGBMRegressor", "continuous"),
    "churn": ('"churn"', "RidgeClassifier", "accuracy_score", "LGBMClassifier", "binary"),
}


@dataclass
class Program:
    """Beside the code, what a right fix must bring about."""

    random: Random
    target: str = "price"
    label: str = "TARGET"
    lines: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=lambda: ["income", "spend"])
    arrays: set[str] = field(default_factory=set)
    keeps_held_out_rows: bool = True
    gap: int | None = None
    """The number of days that must lie between the training rows and the held-out ones."""
    keeps_patients_apart: bool = False
    step_lengths: list[int] = field(default_factory=list)
    code: str = ""

    def lines_of_steps(self) -> list[range]:
        """Each step ends in a comment."""
        ends = [n for n, line in enumerate(self.code.splitlines(), 1) if line.endswith(COMMENT)]
        return [
            range(end - n + 1, end + 1) for end, n in zip(ends, self.step_lengths, strict=False)
        ]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def add(self, *choices: str) -> None:
        self.lines.append(_tidy(self.random.choice(choices)))

    def add_steps(self, *kinds: list[pieces.Step]) -> None:
        steps = [self.random.choice(kind) for kind in kinds]
        if any(step.needs_classes for step in steps) or self.chance(0.3):
            self.target = "churn"
        self.columns += [column for step in steps for column in step.columns.split()]
        code = "\n".join(_commented(_tidy(step.code)) for step in steps)
        self.step_lengths = [len(_tidy(step.code).splitlines()) for step in steps]
        inside = textwrap.indent(code, "    ")
        if self.chance(0.7):
            self.add(code)
        elif re.search(r"^ *df = ", code, re.MULTILINE) or self.chance(0.5):
            helper = f"def prepare(df):\n    df = df.copy()\n{inside}\n    return df\n"
            self.add(f"{helper}\ndf = prepare(df)")
        else:
            self.add(f"def prepare(df):\n{inside}\n\nprepare(df)")

    def add_features(self) -> None:
        listed = repr(self.columns).replace("'", '"')
        self.arrays = self.random.choice([set(), set(), {"X"}, {"X", "y"}])
        # Only a Series tells which rows some classes belong to.
        self.arrays -= {"y"} if self.target == "churn" else set()
        X, y = (".values" * (name in self.arrays) for name in "Xy")
        self.add(
            f"X, y = df[{listed}]{X}, df[{self.label}]{y}",
            f"features = {listed}\nX = df[features]{X}\ny = df[{self.label}]{y}",
        )

    def add_step_on_features(self) -> None:
        self.add(*map(_commented, pieces.ON_FEATURES))
        if "DataFrame" in self.lines[-1]:
            self.arrays -= {"X"}
        elif "X.mean" not in self.lines[-1]:
            self.arrays |= {"X"}

    def add_split(self) -> None:
        self.add(*pieces.SPLITS, *[pieces.STRATIFIED] * (self.target == "churn"))

    def add_evaluation(self) -> None:
        if self.chance(0.35):
            self.add_split()
            self.add(*pieces.SCORES)
        else:
            self.add(*pieces.EVALUATIONS)

    def finish(self) -> None:
        code = "\n".join(['df = pd.read_csv("visits.csv")', *self.lines])
        if self.chance(0.15):
            code = f"def main():\n{textwrap.indent(code, '    ')}\n\nmain()"
        for word, text in zip(PLACEHOLDERS, WORDS[self.target], strict=True):
            code = code.replace(word, text)
        code = re.sub(
            r"ROWS\((\w+), (\w+)\)",
            lambda found: f"{found[1]}{'.iloc' * (found[1] not in self.arrays)}[{found[2]}]",
            code,
        )
        used = set(re.findall(r"\w+", code))
        imports = [line for name, line in pieces.IMPORTS.items() if name in used]
        self.code = "\n".join([*imports, "", code, ""])


def _tidy(code: str) -> str:
    return textwrap.dedent(code).strip("\n")


def _commented(code: str) -> str:
    return f"{code}  {COMMENT}"


def _learned_columns(program: Program) -> None:
    both = [pieces.STATISTICS, pieces.ENCODINGS]
    program.add_steps(*program.random.choice([both[:1], both[1:], both[1:], both]))
    if program.chance(0.4):
        # The index is what tells which rows some classes belong to.
        renumbers = program.target != "churn"
        program.add(*(line for line in pieces.BETWEEN if renumbers or "reset_index" not in line))
    program.add_features()
    if program.chance(0.15):
        program.add_step_on_features()
    program.add_evaluation()


def _learned_features(program: Program) -> None:
    program.add_features()
    program.add_step_on_features()
    program.add_evaluation()


def _resampled(program: Program) -> None:
    if program.chance(0.3):
        program.add_steps(pieces.STATISTICS)
    program.target, program.keeps_held_out_rows = "churn", False
    if by_hand := program.chance(0.3):
        program.add(*pieces.BY_HAND)
    program.add_features()
    if not by_hand:
        program.add(*map(_commented, pieces.SAMPLERS))
    if program.chance(0.3):
        program.add_step_on_features()
    program.add_evaluation()


def _refitted(program: Program) -> None:
    program.add_features()
    program.add_split()
    program.add(*pieces.REFITS)
    program.add(*pieces.SCORES)


def _chosen(program: Program) -> None:
    program.target = program.random.choice(list(WORDS))
    program.add_features()
    if program.chance(0.15):
        program.keeps_held_out_rows = False
        program.add(pieces.BEST_SCORE)
    else:
        program.add_split()
        program.add(*pieces.CHOICES)


def _dated(program: Program) -> None:
    program.keeps_held_out_rows, program.gap = False, 0
    if program.chance(0.25):
        program.label, program.gap = '"ahead"', 2
        program.add(pieces.AHEAD)
    else:
        program.columns.append("month")
        program.add(*pieces.DATES)
    if program.chance(0.3):
        program.add(*(line for line in pieces.BETWEEN if "index[" not in line))
    program.add_features()
    program.add_evaluation()


def _grouped(program: Program) -> None:
    program.keeps_held_out_rows, program.keeps_patients_apart = False, True
    program.columns.append("usual")
    program.add(pieces.PER_PATIENT)
    program.add_features()
    program.add_evaluation()


# A shape's weight follows the number of its variants.
SHAPES = {
    _learned_columns: 26,
    _learned_features: 2,
    _resampled: 4,
    _refitted: 1,
    _chosen: 3,
    _dated: 3,
    _grouped: 1,
}


def generate(seed: int) -> Program:
    program = Program(Random(seed))
    program.random.choices(list(SHAPES), list(SHAPES.values()))[0](program)
    program.finish()
    return program
