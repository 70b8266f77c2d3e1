"""Which files are checked."""

import os
from urllib.parse import unquote

import pytest

from scratch import LEAKY, LEAKY_NOTEBOOK, Project


def touch(project: Project, names: str) -> None:
    for name in names.split():
        project.write(name, '{"cells": [], "nbformat": 4}' if name.endswith(".ipynb") else "")


def checked(project: Project, *arguments: str, cwd: str = ".") -> str:
    run = project.check("--output-format", "lsp", *arguments, cwd=cwd)
    assert run.status == 0, run.err
    prefix = project.root.resolve().as_uri() + "/"
    return " ".join(unquote(file["uri"].removeprefix(prefix)) for file in run.json)


def test_scripts_and_notebooks_are_found_and_environments_are_not(project: Project) -> None:
    touch(project, "a.py b.ipynb notes.md sub/c.py ._a.py .ipynb_checkpoints/b-checkpoint.ipynb")
    touch(project, ".venv/x.py py311/pyvenv.cfg py311/x.py ml/conda-meta/history ml/x.py env/d.py")
    assert checked(project) == "a.py b.ipynb env/d.py sub/c.py"


def test_gitignore_agrees_with_git(project: Project) -> None:
    project.git("init", "-q")
    project.write(".gitignore", "# old\r\n/top.py\r\nbuild/\r\ntmp_*.py\r\n!tmp_keep.py\r\nbad\\\n")
    project.write("sub/.gitignore", "!tmp_sub.py\nlocal.py\ndata/*\n!data/kept.py\n")
    project.write(".git/info/exclude", "mine.py\n")
    touch(project, "top.py sub/top.py build/a.py sub/build/a.py tmp_a.py tmp_keep.py mine.py")
    touch(
        project, "local.py sub/local.py sub/tmp_sub.py sub/tmp_b.py sub/data/kept.py sub/data/x.py"
    )
    wanted = project.git("ls-files", "--others", "--exclude-standard", "*.py").split()
    assert checked(project).split() == wanted
    assert checked(project, cwd="sub").split() == [n for n in wanted if n.startswith("sub/")]
    assert checked(project, "top.py", "build") == "build/a.py top.py"
    assert "mine.py" in checked(project, "--no-respect-gitignore")


def test_a_gitignore_that_lists_what_to_keep(project: Project) -> None:
    project.git("init", "-q")
    project.write(".gitignore", "*\n!*/\n!*.py\nout/**\n")
    project.write("sub/.gitignore", "!deep/\n")
    touch(project, "a.py a.ipynb sub/b.py sub/b.ipynb sub/deep/c.py sub/deep/c.ipynb out/d.py")
    assert checked(project).split() == project.git("ls-files", "-o", "--exclude-standard").split()


def test_excludes(project: Project) -> None:
    project.write("leaklint.toml", 'exclude = ["old", "./drafts/*.ipynb"]')
    touch(project, "a.py b.py old/a.py sub/old/a.py drafts/a.ipynb drafts/a.py sub/b.py")
    assert checked(project) == "a.py b.py drafts/a.py sub/b.py"
    assert checked(project, "--exclude", "/b.py,drafts/") == "a.py sub/b.py"
    assert checked(project, "--exclude", str(project.root / "sub")) == "a.py b.py drafts/a.py"
    assert checked(project, cwd="drafts") == "drafts/a.py"


def test_a_named_file_is_excluded_only_by_force(project: Project) -> None:
    project.write("leaklint.toml", 'exclude = ["old"]')
    names = ".ipynb_checkpoints/a.ipynb a.py b.py old/own/a.py"
    touch(project, names + " old/own/leaklint.toml")
    arguments = (*names.split(), "--exclude", "b.py")
    assert checked(project, *arguments) == names
    assert checked(project, *arguments, "--force-exclude") == "a.py"
    assert checked(project, "old/own/a.py", "--force-exclude") == ""


def test_links_make_no_loops_and_no_doubles(project: Project) -> None:
    touch(project, "sub/real.py")
    (project.root / "sub/up").symlink_to("..")
    (project.root / "loop").symlink_to("loop")
    (project.root / "alias.py").symlink_to("sub/real.py")
    assert checked(project, ".", "sub", "./sub/real.py") == "sub/real.py"


def test_a_broken_link_is_an_error(project: Project) -> None:
    (project.root / "gone.py").symlink_to("nowhere.py")
    (project.root / "loop.py").symlink_to("loop.py")
    assert [error["path"] for error in project.report()["errors"]] == ["gone.py", "loop.py"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_on(project: Project) -> None:
    os.mkfifo(project.root / "stream.py")
    assert checked(project) == ""


def test_spaces_accents_and_scripts_without_a_suffix(project: Project) -> None:
    project.write("mes données/Untitled (1).ipynb", LEAKY_NOTEBOOK)
    project.write("train", "#!/usr/bin/env python\n" + LEAKY)
    assert project.found(".", "train") == ["mes données/Untitled (1).ipynb LL101", "train LL101"]


def test_finding_no_files_is_said(project: Project) -> None:
    run = project.check()
    assert (run.status, run.err) == (0, "warning: found no scripts or notebooks to check\n")
