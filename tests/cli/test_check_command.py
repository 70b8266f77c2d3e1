"""`leaklint check`: its reports, its exit status, and where each part of its output goes."""

import json
import os
import subprocess

import pytest

from scratch import (
    CLEAN,
    COMMAND,
    LEAKY,
    LEAKY_NOTEBOOK,
    LOAD,
    SCALE,
    SCORE,
    TUNED,
    Project,
    notebook,
)


def test_the_full_report_shows_the_cause_and_the_split(project: Project) -> None:
    project.write("eda.ipynb", LEAKY_NOTEBOOK)
    run = project.check()
    lines = run.out.splitlines()
    assert (run.status, run.err) == (1, "")
    assert lines[0].startswith("warning[LL101]: ")
    assert lines[1:4] == [" --> eda.ipynb:cell 3:1:5", "  |", "1 | " + SCALE.strip()]
    assert lines[4].startswith("  |     " + "^" * len("StandardScaler().fit_transform(X)") + " ")
    assert " ::: cell 4:1:36" in lines
    assert "1 | " + SCORE.splitlines()[0] in lines
    assert any(line.startswith("help: ") for line in lines)
    assert "`# leaklint: ignore[LL101] reason`" in lines[-2]
    assert lines[-1].startswith("Checked 1 file: 1 finding (1 warning)")


def test_marks_line_up_under_tabs_and_wide_characters(project: Project) -> None:
    project.write("a.py", f"{LOAD}if y is not None:\n\t特徴 = {SCALE}{SCORE}")
    lines = project.check().out.splitlines()
    assert lines[3].endswith(f"|     特徴 = {SCALE.strip()}")
    assert lines[4].index("^") == lines[3].index("Standard") + 2


def test_concise_lines_and_the_closing_line(project: Project) -> None:
    project.write("train.py", LEAKY)
    project.write("eda.ipynb", LEAKY_NOTEBOOK)
    project.write("fine.py", CLEAN)
    first, second, closing = project.check("--output-format", "concise").out.splitlines()
    assert first.startswith("eda.ipynb:cell 3:1:5: LL101 ")
    assert second.startswith("train.py:8:5: LL101 ")
    assert closing == "Checked 3 files: 2 findings (2 warnings). Followed 3 held-out scores."


def test_the_json_report(project: Project) -> None:
    project.write("eda.ipynb", LEAKY_NOTEBOOK)
    project.write("train.py", LEAKY)
    run = project.check("--output-format", "json")
    assert (run.json["version"], run.json["errors"]) == (1, [])
    in_notebook, in_script = run.json["diagnostics"]
    expected = {"path": "eda.ipynb", "code": "LL101", "rule": "fit-before-split", "cell": 3}
    expected |= {"line": 1, "column": 5, "end_line": 1, "end_column": 38, "severity": "warning"}
    others = {"confidence", "message", "help", "related", "fix", "no_fix", "fingerprint"}
    assert {key: in_notebook[key] for key in in_notebook.keys() - others} == expected
    assert others <= in_notebook.keys()
    assert ("eda.ipynb", 4, 1, 36) in [
        (at["path"], at["cell"], at["line"], at["column"]) for at in in_notebook["related"]
    ]
    assert in_script["cell"] is None
    assert in_script["fingerprint"] != in_notebook["fingerprint"]
    assert run.err.startswith("Checked 2 files")


def test_a_leak_in_an_imported_module_is_shown_in_both_files(project: Project) -> None:
    helper = "from sklearn.preprocessing import StandardScaler\n\ndef prepare(X):\n"
    project.write("prep.py", f"{helper}    {SCALE}    return X\n")
    project.write("eda.ipynb", notebook(LOAD, "from prep import prepare\nX = prepare(X)", SCORE))
    out = project.check("eda.ipynb").out
    assert "--> eda.ipynb:cell 3:2:5" in out
    assert f"::: prep.py:4:9\n4 |     {SCALE}" in out


@pytest.mark.parametrize(
    ("level", "status"), [("note", 1), ("warning", 1), ("error", 0), ("never", 0)]
)
def test_fail_on(project: Project, level: str, status: int) -> None:
    project.write("a.py", LEAKY)
    assert project.check("--fail-on", level).status == status


def test_a_cell_that_does_not_parse_is_only_a_note(project: Project) -> None:
    project.write("a.ipynb", notebook(LOAD, "def (:", SCORE))
    run = project.check()
    assert (run.status, run.out[:12]) == (0, "note[LL001]:")


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ("--select LL3", ["LL301"]),
        ("--select fit-before-split,LL301", ["LL101", "LL301"]),
        ("--select LL101 --extend-select LL3", ["LL101", "LL301"]),
        ("--ignore tuning-on-reported-folds --ignore LL2", ["LL101"]),
        ("--select LL101 --ignore LL", ["LL101"]),
        ("--select LL101 --ignore fit-before-split", []),
    ],
)
def test_selection(project: Project, options: str, codes: list[str]) -> None:
    project.write("a.py", LEAKY)
    project.write("b.py", TUNED)
    assert [found.split()[1] for found in project.found(*options.split())] == codes


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--select fit-befor-split", "did you mean `fit-before-split`?"),
        ("--ignore ll301", "did you mean `LL301`?"),
        ("--select ,", "it is empty"),
        ("--jobs 0", "--jobs"),
        ("--output-format xml", "'xml' is not one of"),
        ("- a.py", "Standard input cannot"),
        ("--fix --write-baseline b.json", "cannot go with"),
        ("missing.py", "missing.py: does not exist"),
        ("--config missing.toml", "missing.toml: cannot be read"),
        ("--output-file a.py/report", "a.py/report: cannot be written"),
    ],
)
def test_a_wrong_call_is_status_2(project: Project, options: str, complaint: str) -> None:
    project.write("a.py", "")
    run = project.check(*options.split())
    assert run.status == 2
    assert complaint in run.err
    assert "Traceback" not in run.err


def test_a_bad_file_is_named_and_stops_nothing(project: Project) -> None:
    project.write("big.ipynb", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    project.write("train.py", LEAKY)
    run = project.check("--output-format", "json", "--fail-on", "never")
    assert run.status == 2
    assert [d["path"] for d in run.json["diagnostics"]] == ["train.py"]
    assert [e["path"] for e in run.json["errors"]] == ["big.ipynb"]
    assert "error: big.ipynb: is a Git LFS pointer" in run.err
    assert "Checked 1 file: 1 finding" in run.err
    assert "1 file could not be checked" in run.err


def test_a_notebook_in_another_language_gets_a_notice(project: Project) -> None:
    content = json.loads(notebook("x <- 1")) | {"metadata": {"language_info": {"name": "R"}}}
    project.write("r.ipynb", json.dumps(content))
    run = project.check()
    assert run.status == 0
    assert run.err.startswith("note: r.ipynb: ")
    assert "Checked 0 files: no findings. Skipped 1 file." in run.out


def test_output_file(project: Project) -> None:
    project.write("a.py", LEAKY)
    run = project.check("--output-file", "out/report.txt", FORCE_COLOR="1")
    assert (run.status, run.out) == (1, "")
    assert project.read("out/report.txt").startswith("warning[LL101]")
    assert "Checked 1 file" in run.err


def test_statistics(project: Project) -> None:
    for name, text in {"a.py": TUNED, "b.py": TUNED, "c.py": LEAKY}.items():
        project.write(name, text)
    table = [
        "2  LL301  tuning-on-reported-folds  in 2 files",
        "1  LL101  fit-before-split          in 1 file",
    ]
    assert project.check("--statistics", "--quiet").out.splitlines() == table
    run = project.check("--statistics", "--output-format", "gitlab")
    assert (len(run.json), run.err.splitlines()[:2]) == (3, table)


def test_standard_input(project: Project) -> None:
    assert project.found("-", stdin=LEAKY) == ["- LL101"]
    assert project.report("-", stdin=LEAKY_NOTEBOOK)["diagnostics"][0]["cell"] == 3


def test_standard_input_takes_the_place_of_a_named_file(project: Project) -> None:
    project.write("sub/a.py", CLEAN)
    project.write("sub/leaklint.toml", 'exclude = ["b.py"]\nignore = ["LL301"]\n')
    assert project.found("-", "--stdin-filename", "sub/a.py", stdin=LEAKY) == ["sub/a.py LL101"]
    assert project.found("--stdin-filename", "sub/a.py", stdin=TUNED) == []
    assert project.found("-", "--stdin-filename", "sub/b.py", "--force-exclude", stdin=LEAKY) == []


def test_a_closed_pipe_ends_the_run_quietly(project: Project) -> None:
    project.write("a.py", LEAKY)
    reader, writer = os.pipe()
    os.close(reader)
    for arguments, status in ((["check"], 1), (["rule"], 0), (["--help"], 0)):
        done = subprocess.run(
            [*COMMAND, *arguments],
            cwd=project.root,
            env=project.env,
            stdout=writer,
            stderr=subprocess.PIPE,
        )
        assert (done.returncode, done.stderr) == (status, b"")
    os.close(writer)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_an_error(project: Project) -> None:
    project.write("a.py", LEAKY)
    run = project.call(["sh", "-c", '"$@" check >/dev/full', "sh", *COMMAND])
    assert run.status == 2
    assert run.err == "error: the report could not be written: No space left on device\n"


@pytest.mark.parametrize(
    ("report", "checked"),
    [
        ("b.py", "b.py"),
        ("./b.py", "."),
        ("other.ipynb", "b.py"),
        ("link.txt", "b.py"),
        ("job", "job"),
        ("leaklint.toml", "b.py"),
        ("accepted.json", "b.py"),
    ],
)
def test_a_report_never_replaces_an_input(project: Project, report: str, checked: str) -> None:
    os.link(project.write("b.py", LEAKY), project.root / "link.txt")
    project.write("job", LEAKY)
    project.write("other.ipynb", LEAKY_NOTEBOOK)
    project.write("leaklint.toml", 'baseline = "accepted.json"')
    project.write("accepted.json", '{"version": 1, "files": {}}')
    before = project.read(report)
    run = project.check("--fix", "-o", report, checked)
    assert (run.status, project.read(report), project.read("b.py")) == (2, before, LEAKY)
    assert f"{report.removeprefix('./')}: the report would overwrite this file" in run.err


def test_a_report_replaces_an_earlier_report(project: Project) -> None:
    project.write("b.py", LEAKY)
    project.write("report.txt", "old")
    assert project.check("-o", "report.txt").status == 1
    assert "LL101" in project.read("report.txt")
