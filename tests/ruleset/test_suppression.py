"""Comments and tags that silence findings, and the rule for those that silence nothing."""

import re

import pytest

import leaklint
from leaklint.ruleset.unused_suppression import RULE
from scratch import CLEAN, LEAKY, LOAD, SCALE, SCORE, TUNE, Project, notebook

LEAK = SCALE.strip()


def codes(text: str, name: str = "x.py") -> list[str]:
    return [d.code for d in leaklint.check_source(text, name)]


def unused(project: Project, text: str, name: str = "a.py", ignore: str = "") -> list[str]:
    project.write("leaklint.toml", f'extend-select = ["LL002"]\nignore = [{ignore}]')
    found = leaklint.check_file(project.write(name, text))
    return [d.message for d in found if d.code == "LL002"]


@pytest.mark.parametrize(
    "code",
    [
        f"{LEAK}  # leaklint: ignore[LL101] shown as a mistake",
        f"{LEAK}  #leaklint:ignore[LL201, fit-before-split]",
        f"{LEAK}  # noqa: E501  # leaklint: ignore[LL1]",
        f"{LEAK}  # leaklint: ignore",
        f"# leaklint: ignore[LL101] a reason\n# that runs on\n{LEAK}",
        f"!echo it's fine\n{LEAK}  # leaklint: ignore[LL101] it's fine",
        "X = (\n    StandardScaler()\n    .fit_transform(X)\n)  # leaklint: ignore[LL101]",
        "# leaklint: ignore[LL101]\nX = (\n    StandardScaler().fit_transform(X)\n)",
        f"if len(X):\n    # leaklint: ignore[LL101]\n    {LEAK}",
        f"{LEAK}\n\n# leaklint: ignore-file[LL101]",
    ],
)
def test_a_comment_silences(code: str) -> None:
    assert codes(notebook(LOAD, code, SCORE), "x.ipynb") == []


@pytest.mark.parametrize(
    "code",
    [
        f"{LEAK}  # leaklint: ignore[LL201]",
        f"{LEAK}  # leaklint: ignore[]",
        f"{LEAK}  # leaklint: ignore[LL201",
        f"{LEAK}  # leaklint: ignore(LL201)",
        f"{LEAK}  # leaklint: ignored before",
        f"{LEAK}; note = '# leaklint: ignore[LL101]'",
        f'"""\n# leaklint: ignore-file[LL101]\n"""\n{LEAK}',
        f"n = 1  # leaklint: ignore[LL101]\n{LEAK}",
        f"# leaklint: ignore[LL101]\n\n{LEAK}",
        f"{LEAK}\n# leaklint: ignore[LL101]",
        f"if len(X):  # leaklint: ignore[LL101]\n    {LEAK}",
        f"# leaklint: ignore-file[LL301]\n{LEAK}",
    ],
)
def test_a_comment_does_not_reach(code: str) -> None:
    assert codes(f"{LOAD}{code}\n{SCORE}") == ["LL101"]


def test_line_ends_from_windows() -> None:
    text = f"{LOAD}# leaklint: ignore[LL101]\n{SCALE}{SCORE}"
    assert codes(text.replace("\n", "\r\n")) == []


def test_a_comment_stays_in_its_cell_and_a_file_comment_does_not() -> None:
    assert codes(notebook(LOAD, "# leaklint: ignore", SCALE, SCORE), "x.ipynb") == ["LL101"]
    assert codes(notebook(LOAD, "# leaklint: ignore-file", SCALE, SCORE), "x.ipynb") == []


def test_a_tagged_cell_is_silent_but_still_analysed() -> None:
    tag = ["slow", "leaklint-ignore"]
    assert codes(notebook(LOAD, SCALE, SCORE, tags={3: tag}), "x.ipynb") == []
    assert codes(notebook(LOAD, SCALE, SCORE, tags={2: tag, 4: tag}), "x.ipynb") == ["LL101"]


def test_unused_suppressions_are_reported_only_on_request(project: Project) -> None:
    text = CLEAN + "# leaklint: ignore[LL101]\n"
    assert codes(text) == []
    assert unused(project, text) == ["no `LL101` finding is left for this comment to silence"]


def test_each_selector_is_judged_alone(project: Project) -> None:
    text = f"{LOAD}{LEAK}  # leaklint: ignore[LL101, LL301, fit-befor-split]\n{SCORE}"
    assert unused(project, text) == [
        "no `LL301` finding is left for this comment to silence",
        "unknown rule `fit-befor-split`; did you mean `fit-before-split`?",
    ]


def test_a_rule_that_did_not_run_is_not_judged(project: Project) -> None:
    text = f"# leaklint: ignore-file[LL301, LL501]\n{LOAD}# leaklint: ignore\n{TUNE}"
    assert unused(project, text, ignore='"LL301"') == []


def test_an_unused_comment_can_be_kept_on_purpose(project: Project) -> None:
    assert unused(project, CLEAN + "# leaklint: ignore[LL101, LL002]\n") == []


def test_an_unused_tag(project: Project) -> None:
    text = notebook(LEAKY, "", tags={2: ["leaklint-ignore"], 3: ["leaklint-ignore"]})
    assert unused(project, text, "a.ipynb") == [
        "the tag `leaklint-ignore` silences nothing in this cell"
    ]


def test_an_unused_comment_is_found_in_a_file_without_ml(project: Project) -> None:
    project.write("a.py", "import os  # leaklint: ignore\n")
    out = project.check("--extend-select", "unused-suppression", "--output-format", "concise").out
    assert out.startswith("a.py:1:12: LL002 this comment silences nothing\n")


def test_the_examples_on_the_rules_page(project: Project) -> None:
    stale, tidy = re.findall(r"```python\n(.*?)```", RULE.page, re.DOTALL)
    assert (len(unused(project, stale)), unused(project, tidy)) == (1, [])
