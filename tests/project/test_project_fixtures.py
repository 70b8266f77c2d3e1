"""Each folder of `fixtures/projects` is checked as a project of its own."""

import re
import shutil

import pytest

from cases import FOLDER

MARK = re.compile(r" *# expect: (LL\d+)")


@pytest.mark.parametrize("folder", sorted(FOLDER.glob("projects/*")), ids=lambda path: path.name)
def test_a_project_has_the_findings_that_are_marked_in_it(project, folder):
    """A mark may stand at the finding, or at one of its related places."""
    shutil.copytree(folder, project.root, dirs_exist_ok=True)
    marks = [
        (mark[1], path.relative_to(folder).as_posix(), number)
        for path in folder.rglob("*.py")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if (mark := MARK.search(line))
    ]
    report = project.report("--no-cache")
    assert report["errors"] == []
    assert sorted(d["code"] for d in report["diagnostics"]) == sorted(mark[0] for mark in marks)
    for code, path, line in marks:
        places = (
            at for d in report["diagnostics"] if d["code"] == code for at in (d, *d["related"])
        )
        assert any(at["path"] == path and at["line"] <= line <= at["end_line"] for at in places)
