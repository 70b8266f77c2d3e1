"""Generated programs, each run before and after its fixes.

For a long run, set `LEAKLINT_PROGRAMS` to their number and `LEAKLINT_SEED` to the first seed.
"""

import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from program_generator import COMMENT, Program, generate
from program_runs import Score, Spy, altered, rows_of, spying, visits

import leaklint
from leaklint.cli.commands import run

COUNT = int(os.environ.get("LEAKLINT_PROGRAMS", 80))
FIRST_SEED = int(os.environ.get("LEAKLINT_SEED", 0))


@pytest.fixture
def spy(tmp_path, monkeypatch, _beside_the_data) -> Iterator[Spy]:
    monkeypatch.chdir(tmp_path)
    with spying() as spy:
        yield spy


def require_honest(spy: Spy, program: Program, code: str, scores: list[Score]) -> None:
    """The last score is the one that is reported. One of the others is tried as well."""
    table = visits()
    stratified = re.search(r"stratify|Stratified|cv=\d", code)
    for number in {len(scores) - 1, program.random.randrange(len(scores))}:
        score = scores[number]
        held_out = score.rows
        assert held_out, "made-up rows are scored"
        again = spy.run(code, altered(held_out, classes=not stratified))
        assert again[number].fit.equals(score.fit), f"score {number}: its rows reach the model"
        trained = rows_of(score.fit.labels, score.fit.inputs[0])
        train, test = table.reindex(trained), table.reindex(held_out)
        if program.gap is not None:
            days = (test["date"].min() - train["date"].max()).days
            assert days > program.gap, f"score {number}: its rows are not the later ones"
        if program.keeps_patients_apart:
            assert not test["patient_id"].isin(train["patient_id"]).any(), "patients are shared"


def fix(code: str) -> tuple[str, bool]:
    """The code after `--fix`, and whether a finding is left."""
    file = Path("program.py")
    file.write_text(code)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = run(["check", file.name, "--fix", "--no-cache", "--jobs", "1"])
    assert status in (0, 1), errors.getvalue()
    return file.read_text(), status == 1


def is_all_reported(program: Program) -> bool:
    found = leaklint.check_source(program.code)
    return all(any(d.line in lines for d in found) for lines in program.lines_of_steps())


def outcome(spy: Spy, program: Program) -> str:
    """Raises if a fix is wrong."""
    code, left = fix(program.code)
    if code == program.code:
        return "declined" if left else "not reported"
    before, after = spy.run(program.code, visits()), spy.run(code, visits())
    assert code.count(COMMENT) >= program.code.count(COMMENT), "a comment is lost"
    if program.keeps_held_out_rows:
        assert after[-1].rows == before[-1].rows, "other rows are held out"
    if left:
        return "partly fixed"
    if not after[-1].rows and "ignore_index" in code:
        return "run only"  # Neither an index nor a raw feature tells which rows are scored.
    try:
        require_honest(spy, program, code, after)
    except AssertionError:
        if is_all_reported(program):
            raise
        return "partly reported"
    return "fixed"


def test_no_fix_is_wrong(spy, capsys):
    outcomes: Counter[str] = Counter()
    wrong = {}
    for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
        try:
            outcomes[outcome(spy, generate(seed))] += 1
        except Exception as error:
            wrong[seed] = error
    with capsys.disabled():
        print(f"\n{dict(outcomes)}, wrong: {len(wrong)}")
    assert not wrong, f"{wrong}\n{generate(min(wrong)).code}"
    assert outcomes["fixed"] > COUNT // 2


@pytest.mark.parametrize("seed", [20002, 23256])
def test_rows_that_are_dropped_count_where_a_helper_splits_row_numbers(spy, seed):
    assert outcome(spy, generate(seed)) in ("fixed", "partly fixed")


def test_no_gap_is_cut_from_rows_that_were_sorted_by_something_else(spy):
    assert outcome(spy, generate(21566)) == "declined"


def test_the_check_sees_the_leaks_of_programs_that_are_not_fixed(spy):
    seen = 0
    for program in map(generate, range(20)):
        try:
            require_honest(spy, program, program.code, spy.run(program.code, visits()))
        except AssertionError:
            seen += 1
    assert seen >= 18
