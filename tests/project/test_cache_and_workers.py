"""The cache, the skip of files without ML, and the processes that do the work."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
    renaming_plugin,
)

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


def imported(project: Project, *arguments: str) -> set[str]:
    """The modules that a run imports, in any of its processes."""
    err = project.check(*arguments, PYTHONPROFILEIMPORTTIME="1").err
    return {line.rpartition("|")[2].strip() for line in err.splitlines()}


def fill(project: Project) -> None:
    for name, text in {"a.py": LEAKY, "b.ipynb": LEAKY_NOTEBOOK, "c.py": TUNED}.items():
        project.write(name, text)
    project.write("util.py", "import os\n")


@pytest.mark.parametrize("name", ["full", "json", "sarif"])
def test_cache_and_jobs_change_nothing(project: Project, name: str) -> None:
    fill(project)
    project.write("broken.ipynb", "{")
    plain = project.check("--output-format", name, "--no-cache", "--jobs", "1")
    assert not (project.root / ".leaklint_cache").exists()
    assert "LL301" in plain.out
    for _ in range(2):
        assert project.check("--output-format", name, "--jobs", "3") == plain


def test_a_cached_run_imports_neither_parser_nor_rules(project: Project) -> None:
    fill(project)
    project.write("new.py", LEAKY + "type Grade = int\n")
    heavy = {
        "libcst",
        "leaklint.check.tracing",
        "leaklint.check.lint",
        "leaklint.ruleset.rule",
        "importlib.metadata",
    }
    assert heavy <= imported(project)
    assert not heavy & imported(project)


def test_an_edit_is_seen_even_with_the_same_size_and_time(project: Project) -> None:
    path = project.write("a.py", LEAKY)
    assert project.found() == ["a.py LL101"]
    status = path.stat()
    project.write("a.py", LEAKY.replace("X = Standard", "Z = Standard"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert project.found() == []


def test_imported_modules_are_part_of_the_key(project: Project) -> None:
    project.write("a.py", f"{LOAD}from lib.prep import prepare\nX = prepare(X)\n{SCORE}")
    helper = "from sklearn.preprocessing import StandardScaler\ndef prepare(X):\n"
    assert project.found("a.py") == []
    project.write("lib/prep.py", f"{helper}    {SCALE}    return X\n")
    assert project.found("a.py") == ["a.py LL101"]
    project.write("lib/prep.py", f"{helper}    return X\n")
    assert project.found("a.py") == []


def test_configuration_and_folder_are_part_of_the_key(project: Project) -> None:
    project.git("init", "-q")
    project.write("sub/a.py", LEAKY)
    assert project.found() == ["sub/a.py LL101"]
    assert project.found(cwd="sub") == ["a.py LL101"]
    project.write("leaklint.toml", 'per-file-ignores = {"a.py" = ["LL101"]}')
    assert project.found(cwd="sub") == []


def test_plugins_are_part_of_the_key(project: Project) -> None:
    project.write("a.py", CLEAN + "print(legacy)\n")
    assert project.found() == []
    project.install("team", renaming_plugin("None"))
    assert project.found() == ["a.py TM001"]
    project.install("team", renaming_plugin("None").replace("TM001", "TM0002"))
    assert project.found() == ["a.py TM0002"]


def test_a_damaged_cache_only_costs_time(project: Project) -> None:
    fill(project)
    expected = project.check()
    entries = sorted((project.root / ".leaklint_cache").glob("*/*"))
    spoilers = [
        lambda d: d[:90],
        lambda d: d.replace(b"LL", b"XX"),
        lambda d: b"\xff",
        lambda d: b"",
    ]
    for entry, spoil in zip(entries, spoilers, strict=True):
        entry.write_bytes(spoil(entry.read_bytes()))
    assert project.check() == expected


def test_a_cache_that_cannot_be_written_only_costs_time(project: Project) -> None:
    project.write("a.py", LEAKY)
    project.write(".leaklint_cache", "a file where the folder should be")
    assert project.found() == ["a.py LL101"]


def test_concurrent_runs_share_a_cache_that_git_ignores(project: Project) -> None:
    project.git("init", "-q")
    fill(project)
    with ThreadPoolExecutor() as pool:
        runs = set(pool.map(lambda _: project.check(), range(3)))
    assert runs == {project.check()}
    assert (project.root / ".leaklint_cache").is_dir()
    assert "cache" not in project.git("status", "--short")


def test_libcst_is_loaded_only_for_code_that_cpython_rejects(project: Project) -> None:
    fill(project)
    project.write("magic.py", f"%matplotlib inline\n{LEAKY}print 'done'\n")
    assert "libcst" not in imported(project, "--no-cache")
    project.write("new.py", LEAKY + "type Grade = int\n")
    assert "libcst" in imported(project, "--no-cache")
    assert project.found("magic.py", "new.py") == ["magic.py LL101", "new.py LL101"]


def test_scripts_without_ml_start_no_worker(project: Project) -> None:
    project.write("views.py", "import models\n")
    project.write("models.py", "import os\n")
    assert "multiprocessing" not in imported(project)
    assert "Checked 2 files" in project.check().out


@posix
def test_a_pipe_among_the_files_is_read_once(project: Project) -> None:
    project.write("a.py", CLEAN)
    os.mkfifo(project.root / "pipe.py")
    with ThreadPoolExecutor() as pool:
        pool.submit(project.write, "pipe.py", LEAKY)
        assert project.found("a.py", "pipe.py") == ["pipe.py LL101"]


def test_a_file_without_ml_is_not_parsed(project: Project) -> None:
    project.write("views.py", "import os\ndef broken(:\n")
    assert "leaklint.check.lint" not in imported(project, "--no-cache")
    assert project.found() == []
    assert project.found("--parse-all") == ["views.py LL001"]
    assert project.found() == []
    project.write("leaklint.toml", 'splitters = ["team.cut"]')
    assert project.found() == ["views.py LL001"]


@posix
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_worker_that_dies_is_reported_by_file(project: Project, jobs: str) -> None:
    fatal = """
        import os, signal
        def check(trace):
            if trace.document.path == "b.ipynb":
                os.kill(os.getpid(), signal.SIGKILL)
            return []
    """
    project.install("fatal", renaming_plugin("", more=fatal))
    fill(project)
    run = project.check("--output-format", "json", "--jobs", jobs)
    assert run.status == 2
    assert [d["path"] for d in run.json["diagnostics"]] == ["a.py", "c.py"]
    (error,) = run.json["errors"]
    assert error["path"] == "b.ipynb"
    assert "worker process died" in error["message"]


@posix
@pytest.mark.parametrize(
    ("files", "number", "send"),
    [(1, signal.SIGINT, "killpg"), (2, signal.SIGINT, "killpg"), (2, signal.SIGTERM, "kill")],
)
def test_an_interrupt_leaves_no_process(
    project: Project, files: int, number: int, send: str
) -> None:
    endless = """
        def check(trace):
            open(trace.document.path + ".started", "w").close()
            while True:
                pass
    """
    project.install("endless", renaming_plugin("", more=endless))
    marks = [Path(f"{project.write(f'{n}.py', '')}.started") for n in range(files)]
    with subprocess.Popen(
        [*COMMAND, "check", "--jobs", "2"],
        cwd=project.root,
        env=project.env,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell that runs the tests in the background has set this signal to be ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not all(mark.exists() for mark in marks):
            time.sleep(0.02)
        getattr(os, send)(process.pid, number)
        _, err = process.communicate()
    assert (process.returncode, err) == (128 + number, b"")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@posix
def test_no_worker_outlives_a_killed_parent(project: Project) -> None:
    patricidal = """
        import os, signal
        from multiprocessing import parent_process
        def check(trace):
            open(trace.document.path + ".started", "w").close()
            while not (os.path.exists("a.py.started") and os.path.exists("b.py.started")):
                pass
            if trace.document.path == "a.py":
                os.kill(parent_process().pid, signal.SIGKILL)
            while True:
                pass
    """
    project.install("endless", renaming_plugin("", more=patricidal))
    project.write("a.py", "")
    project.write("b.py", "")
    # The workers hold the output open, so this returns only once they have ended.
    assert project.check("--jobs", "2").status == -signal.SIGKILL


@pytest.mark.parametrize(
    ("prepared", "found"),
    [("(df - df.mean()) / df.std()", []), ("MinMaxScaler().fit_transform(df)", ["a.py LL101"])],
)
def test_the_skip_and_the_rules_agree_on_a_slice_by_hand(
    project: Project, prepared: str, found: list[str]
) -> None:
    load = 'import pandas as pd\ndf = pd.read_csv("a.csv")\n'
    project.write("a.py", f"{load}z = {prepared}\npast, future = z[:800], z[800:]\n")
    assert project.found() == project.found("--parse-all") == found
