"""leaklint installed outside the checkout: by pip, by pre-commit, and by the GitHub action."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from scratch import (
    CHECKOUT,
    CLEAN,
    LEAKY,
    LEAKY_NOTEBOOK,
    LEAKY_PREPARE,
    PREPARE,
    Project,
    notebook,
    quarto,
    renaming_plugin,
)

SHIPPED = ("leaklint", "rules", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml")
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses bash and POSIX venvs")


@pytest.fixture
def project(project: Project) -> Project:
    project.env.pop("PYTHONPATH", None)
    return project


@pytest.fixture
def origin(tmp_path: Path) -> Project:
    """The working tree as a repository of its own, so that uncommitted work is tested too."""
    copy = Project(tmp_path / "origin")
    copy.root.mkdir()
    for name in SHIPPED:
        if (CHECKOUT / name).is_dir():
            shutil.copytree(
                CHECKOUT / name, copy.root / name, ignore=shutil.ignore_patterns("*.pyc")
            )
        else:
            shutil.copy(CHECKOUT / name, copy.root)
    copy.git("init", "-q")
    copy.git("add", ".")
    copy.git("commit", "-qm", "Release")
    return copy


def succeed(project: Project, *argv: str | Path, **env: str) -> str:
    run = project.call(argv, **env)
    assert run.status == 0, run.out + run.err
    return run.out


@pytest.mark.installs
def test_from_a_wheel_and_from_a_git_url(project: Project, origin: Project, tmp_path: Path) -> None:
    succeed(origin, sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist")
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    succeed(project, sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python")
    project.write("eda.ipynb", LEAKY_NOTEBOOK)
    for requirement in (wheel, f"git+{origin.root.as_uri()}"):
        succeed(project, *pip, "install", "--no-compile", requirement)
        run = project.call([tmp_path / "venv/bin/leaklint", "check", "--no-cache"])
        assert (run.status, run.err) == (1, "")
        assert "--> eda.ipynb:cell 3:1:5" in run.out
        succeed(project, *pip, "uninstall", "--yes", "leaklint-ml")


@pytest.mark.installs
def test_pre_commit_blocks_a_leak_and_applies_rewrites(project: Project, origin: Project) -> None:
    def use(hook: str) -> None:
        repo = {"repo": str(origin.root), "rev": origin.git("rev-parse", "HEAD").strip()}
        config = {"repos": [repo | {"hooks": [{"id": hook}]}]}
        project.write(".pre-commit-config.yaml", yaml.safe_dump(config))
        project.git("add", ".")

    project.env["PRE_COMMIT_HOME"] = str(project.root.with_name("pre-commit"))
    project.git("init", "-q")
    succeed(project, sys.executable, "-m", "pre_commit", "install")
    project.write("leaklint.toml", 'exclude = ["drafts"]\nbaseline = "baseline.json"\n')
    for name, text in {"old.py": LEAKY, "drafts/idea.py": LEAKY, "fine.py": CLEAN}.items():
        project.write(name, text)
    project.check("--write-baseline", "baseline.json")
    use("leaklint")
    project.git("commit", "-m", "Adopt leaklint")

    project.write("new.py", LEAKY)
    project.write("new work.ipynb", LEAKY_NOTEBOOK)
    for name in ("new.qmd", "new.Rmd", "README.md"):
        project.write(name, quarto(LEAKY))
    project.git("add", ".")
    blocked = project.call(["git", "commit", "-m", "Leak"])
    assert blocked.status == 1
    assert "--> new.py:8:5" in blocked.err
    assert "--> new work.ipynb:cell 3:1:5" in blocked.err
    assert "--> new.qmd:11:5" in blocked.err
    assert "--> new.Rmd:11:5" in blocked.err
    assert "README" not in blocked.err
    project.git("rm", "-f", "new.qmd", "new.Rmd")

    project.install("team", renaming_plugin("None"))
    project.write("new.py", CLEAN + "print(legacy)\n")
    project.write("new work.ipynb", notebook(CLEAN, "legacy"))
    use("leaklint-fix")
    rewritten = project.call(["git", "commit", "-m", "No leak"])
    assert rewritten.status == 1
    assert "Fixed 2 findings in 2 files" in rewritten.err
    assert project.read("new work.ipynb") == notebook(CLEAN, "None")
    project.git("commit", "-am", "No leak")
    assert project.git("status", "--short") == ""
    assert project.found("--no-baseline") == ["old.py LL101"]


@pytest.mark.installs
def test_pre_commit_blocks_a_leak_in_a_preparation_script(
    project: Project, origin: Project
) -> None:
    project.env["PRE_COMMIT_HOME"] = str(project.root.with_name("pre-commit"))
    project.git("init", "-q")
    succeed(project, sys.executable, "-m", "pre_commit", "install")
    repo = {"repo": str(origin.root), "rev": origin.git("rev-parse", "HEAD").strip()}
    config = {"repos": [repo | {"hooks": [{"id": "leaklint"}]}]}
    project.write(".pre-commit-config.yaml", yaml.safe_dump(config))
    project.write("prepare.py", PREPARE)
    project.write("train.py", CLEAN)
    project.git("add", ".")
    project.git("commit", "-m", "No leak")

    project.write("prepare.py", LEAKY_PREPARE)
    blocked = project.call(["git", "commit", "-am", "Encode the estate"])
    assert blocked.status == 1
    assert "[LL102]" in blocked.err
    assert "--> prepare.py:4:" in blocked.err


@pytest.mark.installs
def test_the_actions_scripts(project: Project, origin: Project, tmp_path: Path) -> None:
    _, install, check = (step.get("run") for step in ACTION["runs"]["steps"])
    bash = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
    outputs = tmp_path / "outputs"
    runner = {"RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": origin.root, "GITHUB_OUTPUT": outputs}
    variables = {name: str(value) for name, value in runner.items()}
    succeed(project, *bash, install, PYTHON=sys.executable, PLUGINS="", **variables)
    project.env["COMMAND"] = outputs.read_text().strip().removeprefix("command=")
    for name in ("my models/a.py", "b.py", "c.py"):
        project.write(name, LEAKY)
    project.env["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary")
    run = project.call(
        [*bash, check], PATHS="my models\nb.py\n", ARGS="", FORMAT="github", REPORT=""
    )
    assert run.status == 1
    assert re.findall("file=(.*?),", run.out) == ["b.py", "my models/a.py"]
    assert (tmp_path / "summary").read_text().count("**LL101 warning**") == 2
    inputs = {"PATHS": ".", "ARGS": "--exclude b*\n--fail-on never", "REPORT": "out.json"}
    succeed(project, *bash, check, FORMAT="gitlab", **inputs)
    assert project.read("out.json").count("check_name") == 2


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_actionlint_accepts_the_action_and_the_recipes(project: Project) -> None:
    project.git("init", "-q")
    shutil.copy(CHECKOUT / "action.yml", project.root)
    blocks = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/ci.md").read_text(), re.DOTALL)
    recipes = [block for block in blocks if "runs-on" in block]
    assert len(recipes) == 2
    for number, recipe in enumerate(recipes):
        local = re.sub(r"uses: OWNER/leaklint@\S+", "uses: ./", recipe)
        project.write(f".github/workflows/recipe{number}.yml", local)
    # actionlint reads only the metadata of an action, so give it the steps as a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    project.write(".github/workflows/steps.yml", yaml.safe_dump(workflow))
    succeed(project, "actionlint")
