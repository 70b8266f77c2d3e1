"""Baselines, and the fingerprints that they rest on."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from scratch import (
    CHECKOUT,
    CLEAN,
    LEAKY,
    LEAKY_NOTEBOOK,
    LOAD,
    SCALE,
    SCORE,
    TUNED,
    Project,
    notebook,
)

NAME = "ci/baseline.json"


def accept(project: Project, *arguments: str) -> dict[str, list[str]]:
    project.write("leaklint.toml", f'baseline = "{NAME}"')
    project.check("--write-baseline", NAME, *arguments)
    files = json.loads(project.read(NAME))["files"]
    return {path: [entry["code"] for entry in entries] for path, entries in files.items()}


def test_old_leaks_pass_and_a_new_one_fails(project: Project) -> None:
    project.write("old.py", LEAKY)
    written = project.check("--write-baseline", NAME)
    assert written.status == 0
    assert f'add `baseline = "{NAME}"` to leaklint.toml' in written.err
    run = project.check("--baseline", NAME)
    assert run.status == 0
    assert "no findings, 1 hidden by the baseline" in run.out
    project.write("new.py", LEAKY)
    assert project.found("--baseline", NAME) == ["new.py LL101"]


def test_the_file_is_sorted_with_one_finding_on_a_line(project: Project) -> None:
    for name in ("z.py", "é.py", "a.py"):
        project.write(name, LEAKY)
    assert list(accept(project)) == ["../a.py", "../z.py", "../é.py"]
    text = project.read(NAME)
    assert json.loads(text)["version"] == 2
    assert sum("LL101" in line and "fingerprint" in line for line in text.splitlines()) == 3
    project.write("a.py", "# a new first line\n" + LEAKY)
    accept(project)
    assert project.read(NAME) == text


def test_it_survives_new_lines_moved_cells_and_a_formatter(project: Project) -> None:
    project.write("a.py", LEAKY)
    project.write("b.ipynb", notebook(LOAD, SCALE, SCORE, "import os"))
    accept(project)
    wrapped = "X = StandardScaler().fit_transform(\n    X,  # all rows\n)\n"
    project.write(
        "a.py", f"import os\n\n{LOAD}{wrapped}{SCORE.replace('X, y', 'X, y, test_size=9')}"
    )
    project.write("b.ipynb", notebook("import os", LOAD, "n = 3\n" + SCALE, SCORE, indent=None))
    assert project.found() == []
    assert len(project.found("--no-baseline")) == 2


def test_a_second_copy_of_an_old_leak_is_new(project: Project) -> None:
    project.write("a.py", LEAKY)
    accept(project)
    project.write("a.py", LEAKY + LEAKY)
    assert [d["line"] for d in project.report()["diagnostics"]] == [18]


def test_it_works_from_any_folder_and_in_a_moved_project(project: Project) -> None:
    project.write("sub/a.ipynb", LEAKY_NOTEBOOK)
    project.check("--write-baseline", f"../{NAME}", cwd="sub")
    moved = Project(project.root.rename(project.root.with_name("clone")))
    assert moved.found("--baseline", NAME) == []
    assert moved.found("..", "--baseline", "baseline.json", cwd="ci") == []
    assert moved.found("clone", "--baseline", f"clone/{NAME}", cwd="..") == []


def test_checking_some_files_never_prunes_the_others(project: Project) -> None:
    for name, text in {
        "a.py": LEAKY,
        "b.py": TUNED,
        "c.py": LEAKY,
        "d.ipynb": LEAKY_NOTEBOOK,
    }.items():
        project.write(name, text)
    everything = accept(project)
    project.write("a.py", CLEAN)
    assert project.found("a.py") == []
    assert accept(project, "c.py") == everything
    assert accept(project, "--select", "LL2") == everything
    (project.root / "c.py").unlink()
    project.write("d.ipynb", "{")
    assert accept(project) == {"../b.py": ["LL301"], "../d.ipynb": ["LL101"]}


def test_batches_may_write_side_by_side(project: Project) -> None:
    names = [project.write(f"{n}.py", LEAKY).name for n in range(3)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: project.check("--write-baseline", NAME, name), names))
    assert project.found("--baseline", NAME) == []


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "does not exist; write it with `leaklint check --write-baseline b.json`"),
        ('{"version": 1, "fi', "is damaged (not JSON"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ('{"version": 1, "files": {"a.py": [3]}}', "is damaged"),
        ("[]", "is damaged"),
        ('{"version": 3}', "has version 3, and this leaklint reads up to version 2; upgrade"),
    ],
)
def test_a_bad_baseline_is_an_error(project: Project, content: str | None, complaint: str) -> None:
    project.write("a.py", "")
    if content is not None:
        project.write("b.json", content)
        assert project.check("--write-baseline", "b.json").status == 2
        assert project.read("b.json") == content
    run = project.check("--baseline", "b.json")
    assert run.status == 2
    assert run.err.startswith("error: b.json: the baseline ")
    assert complaint in run.err


def test_a_baseline_from_the_first_release_still_hides_all_it_holds(project: Project) -> None:
    shutil.copytree(CHECKOUT / "fixtures/baselines/version-1", project.root, dirs_exist_ok=True)
    (stored,) = json.loads(project.read("baseline.json"))["files"].values()
    run = project.check()
    assert (run.status, len(stored)) == (0, 5)
    assert "no findings, 5 hidden by the baseline" in run.out


def test_entries_show_their_statement(project: Project) -> None:
    project.write("a.py", LEAKY)
    accept(project)
    ((entry,),) = json.loads(project.read(NAME))["files"].values()
    assert entry["statement"] == SCALE.strip()


@pytest.mark.parametrize(("suffix", "text"), [(".py", LEAKY), (".ipynb", LEAKY_NOTEBOOK)])
def test_it_follows_a_renamed_file_but_not_a_copy(project: Project, suffix: str, text: str) -> None:
    old = project.write(f"a{suffix}", text)
    accept(project)
    project.write(f"copy{suffix}", text)
    assert project.found() == [f"copy{suffix} LL101"]
    old.unlink()
    moved = project.write(f"moved/a{suffix}", text)
    assert project.found() == project.found(f"copy{suffix}") == [f"copy{suffix} LL101"]
    project.check("--fix", "moved")
    assert moved.read_text() == text
    assert accept(project, f"moved/a{suffix}") == {f"../moved/a{suffix}": ["LL101"]}


def test_a_deleted_files_entry_does_not_excuse_another_file(project: Project) -> None:
    old = project.write("a.py", LEAKY)
    accept(project)
    old.unlink()
    project.write("b.py", LEAKY.replace("wines", "beers").replace("X_test", "X_held"))
    assert project.found() == ["b.py LL101"]


def test_a_first_release_baseline_still_hides_a_helpers_leak(project: Project) -> None:
    source = CHECKOUT / "fixtures/baselines/version-1-helper"
    shutil.copytree(source, project.root, dirs_exist_ok=True)
    assert project.found("--no-baseline") == ["features.py LL101"]
    assert project.found() == project.found("--with-dependents", "features.py") == []
    project.write("new.py", project.read("first.py"))
    assert project.found() == ["features.py LL101"]
