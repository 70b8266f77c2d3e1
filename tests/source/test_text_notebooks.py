"""Quarto, R Markdown, jupytext and MyST files, through the command."""

import json
import re
import textwrap

import pytest

import leaklint
from scratch import CLEAN, ENCODING, LEAKY, LOAD, PREPARE, SCALE, SCORE

JUPYTEXT = "---\njupyter:\n  jupytext:\n    formats: ipynb,md\n---\n"
MYST = "---\nkernelspec:\n  language: python\n  name: python3\n---\n"
QUARTO = "---\ntitle: Wines\n---\n"
FORMATS = {
    "report.qmd": (QUARTO, "{python}"),
    "bare.qmd": ("# Target encoding: smoothed\n", "{python}"),
    "report.Rmd": (JUPYTEXT, "{python scaling, echo=FALSE}"),
    "knitted.Rmd": (QUARTO, "{python}"),
    "paired.md": (JUPYTEXT, "python"),
    "tagged.md": (JUPYTEXT, 'python tags=["model"]'),
    "hidden.md": (f"<!--\n\n{JUPYTEXT}\n-->\n", "python"),
    "chapter.md": (MYST, "{code-cell} ipython3"),
    "short.md": ("---\nfile_format: mystnb\n---\n", "{code-cell}"),
}
PROSE = 'It\'s the "next" step, at 3 € a bottle.\n'


def fence(code, info="{python}"):
    return f"\n{PROSE}\n```{info}\n{code}```\n"


def document(header=QUARTO, info="{python}", cells=(LOAD, SCALE, SCORE)):
    return header + "".join(fence(code, info) for code in cells)


def codes(text, name="report.qmd"):
    return [d.code for d in leaklint.check_source(text, name)]


def line_of(text, code):
    return text[: text.index(code.strip())].count("\n") + 1


def prose_of(text):
    return re.sub(r"(```\S[^\n]*\n).*?```", r"\1```", text, flags=re.DOTALL)


def test_a_folder_is_searched_for_every_format_and_places_are_lines_of_the_file(project):
    texts = {name: document(*form) for name, form in FORMATS.items()}
    for name, text in texts.items():
        project.write(name, text)
    found = {
        d["path"]: (d["code"], d["cell"], d["line"], d["column"])
        for d in project.report()["diagnostics"]
    }
    assert found == {name: ("LL101", None, line_of(t, SCALE), 5) for name, t in texts.items()}


@pytest.mark.parametrize("name", FORMATS)
def test_a_clean_notebook_is_silent(name):
    assert codes(document(*FORMATS[name], cells=(LOAD, "%matplotlib inline\n", SCORE)), name) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", document("", "python")),
        ("README.md", document(QUARTO, "{python}")),
        ("README.md", document("Put this on top:\n\n" + JUPYTEXT, "python")),
        ("README.md", "# Tätigkeit\n".encode("latin-1")),
        ("only_r.Rmd", document(QUARTO, "{r}")),
    ],
)
def test_plain_markdown_is_left_alone(project, name, text):
    project.write(name, text)
    project.write("train.py", CLEAN)
    assert " 1 file" in (run := project.check()).out + run.err
    named = project.check(name)
    assert (named.status, "plain Markdown" in named.err) == (0, True)
    hooked = project.check("--with-dependents", name)
    assert (hooked.status, name in hooked.err) == (0, False)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("report.qmd", fence("#| eval: false\n" + SCALE)),
        ("report.qmd", fence("#| label: old\n# | eval: False\n" + SCALE)),
        ("report.qmd", fence(SCALE, "python")),
        ("report.qmd", fence(SCALE, "{.python}")),
        ("report.qmd", fence(SCALE, "{{python}}")),
        ("report.qmd", fence(SCALE, "{r}")),
        ("report.qmd", f"\n````markdown\n```{{python}}\n{SCALE}```\n````\n"),
        ("report.qmd", f"\n{SCALE}\n    {SCALE}"),
        ("report.Rmd", fence(SCALE, "{python, eval=FALSE}")),
        ("paired.md", fence(SCALE, "python .noeval")),
        ("paired.md", fence(SCALE, 'python active="md"')),
        ("paired.md", f"\n<!-- #region -->{fence(SCALE, 'python')}<!-- #endregion -->\n"),
        ("paired.md", f"\n~~~python\n{SCALE}~~~\n"),
        ("chapter.md", fence(SCALE, "python")),
        ("chapter.md", fence(":tags: [skip-execution]\n" + SCALE, "{code-cell}")),
    ],
)
def test_code_that_is_only_shown_does_not_count(name, shown):
    header, info = FORMATS[name]
    assert codes(header + fence(LOAD, info) + shown + fence(SCORE, info), name) == []
    assert codes(header + fence(LOAD, info) + shown + fence(SCALE + SCORE, info), name) == ["LL101"]


def test_a_cell_overrules_a_document_that_runs_nothing():
    header = "---\nexecute:\n  eval: false\n---\n"
    assert codes(document(header)) == []
    assert codes(document(header, cells=["#| eval: true\n" + LEAKY])) == ["LL101"]


def test_a_label_with_eval_in_it_turns_nothing_off():
    options = '#| fig-cap: "With eval: false"\n#| label: eval-false\n'
    assert codes(document(cells=[options + LEAKY])) == ["LL101"]


@pytest.mark.parametrize("options", [":tags: [hide-input]\n\n", "---\ntags: [hide-input]\n---\n"])
def test_myst_options_are_not_code(options):
    assert codes(document(MYST, "{code-cell}", [options + LEAKY]), "chapter.md") == ["LL101"]


def test_myst_in_another_language_is_skipped(project):
    project.write("r.md", document(MYST.replace("python\n", "R\n"), "{code-cell}"))
    run = project.check()
    assert (run.status, "is a notebook in R" in run.err) == (0, True)


def test_cell_magics_and_broken_cells_stay_within_their_fence():
    text = document(cells=(LOAD, "%%bash\nls | wc\n", "x = '''\n", "%%time\n" + SCALE, SCORE))
    found = [(d.code, d.line) for d in leaklint.check_source(text, "report.qmd")]
    assert found == [("LL001", line_of(text, "x = '''")), ("LL101", line_of(text, SCALE))]


@pytest.mark.parametrize("open_one", [LOAD, SCALE, SCORE])
def test_a_fence_that_is_never_closed_gets_a_note(open_one):
    text = document().replace(open_one + "```\n", open_one)
    note, leak = sorted(leaklint.check_source(text, "report.qmd"), key=lambda d: d.code)
    assert (note.code, note.severity, note.line) == ("LL001", "note", line_of(text, open_one) - 1)
    assert "never closed" in note.message
    assert leak.code == "LL101"


def test_only_a_comment_in_a_cell_suppresses():
    comment = "# leaklint: ignore-file\n"
    assert codes(document(QUARTO + comment)) == ["LL101"]
    assert codes(document(QUARTO + "'''\n", cells=(LOAD, comment + SCALE, SCORE)) + "'''\n") == []


@pytest.mark.parametrize("name", ["report.qmd", "paired.md", "chapter.md"])
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_fix_changes_only_the_code_in_the_cells(project, name, mark, line_end):
    folds = "print(cross_val_score(SVC(), X, y).mean())\n"
    text = mark + document(*FORMATS[name], (LOAD, SCALE, folds)) + "\nNo line end  "
    project.write(name, text.replace("\n", line_end))
    assert project.check("--fix").status == 0
    fixed = project.read(name)
    assert prose_of(fixed) == prose_of(text).replace("\n", line_end)
    assert "make_pipeline(StandardScaler(), SVC())" in fixed
    assert fixed.count("\n") == fixed.count(line_end)


def test_a_fix_leaves_the_options_on_top(project):
    cells = ["#| echo: false\n" + code for code in (LOAD, SCALE, SCORE)]
    project.write("report.qmd", document(cells=cells))
    assert project.check("--fix").status == 0
    assert project.read("report.qmd").count("```{python}\n#| echo: false\n") == 3


@pytest.mark.parametrize(("start", "margin"), [("1. Step\n", "   "), ("", "> "), ("<div>", "")])
def test_a_cell_in_a_list_a_quotation_or_html_keeps_its_margin(project, start, margin):
    cell = textwrap.indent(f"\n```{{python}}\n{SCALE + SCORE}```\n", margin, lambda _: True)
    project.write("report.qmd", QUARTO + fence(LOAD) + start + cell)
    (found,) = project.report()["diagnostics"]
    assert found["column"] == len(margin) + 5
    assert project.check("--fix").status == 0
    below = project.read("report.qmd").rpartition("```{python}\n")[2]
    assert all(line.startswith(margin) for line in below.splitlines())
    assert "fit_transform(X_train)" in below or "make_pipeline" in below


def test_data_is_followed_from_one_text_notebook_to_another(project):
    leaky = PREPARE.replace("wines.to_csv", ENCODING + "wines.to_csv")
    project.write("prepare.qmd", document(cells=[leaky]))
    project.write("train.md", document(MYST, "{code-cell}", [CLEAN]))
    assert project.found("--with-dependents", "prepare.qmd") == ["prepare.qmd LL102"]


def test_formats_for_ci_give_the_line_of_the_file(project):
    project.write("report.qmd", text := document())
    line = line_of(text, SCALE)
    assert f"file=report.qmd,line={line}," in project.check("--output-format", "github").out
    (result,) = json.loads(project.check("--output-format", "sarif").out)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == line


def test_a_report_may_replace_plain_markdown_but_no_notebook(project):
    project.write("summary.md", "# Earlier\n")
    project.write("paired.md", text := document(*FORMATS["paired.md"]))
    assert project.check("-o", "summary.md").status == 1
    assert project.check("-o", "paired.md").status == 2
    assert project.read("paired.md") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (document(JUPYTEXT, "python").encode("utf-16"), "UTF-16"),
        (document(JUPYTEXT, "python").encode("cp1252"), "save it as UTF-8"),
        (JUPYTEXT + "\n" * 50_000, "50,000 lines"),
        (JUPYTEXT + "```\n```\n" * 2_001, "2,000 fenced blocks"),
        (
            JUPYTEXT + "<<<<<<< HEAD\nThis.\n=======\nThat.\n>>>>>>> b\n" + fence(LEAKY, "python"),
            None,
        ),
        (document(JUPYTEXT.replace("formats", "formats: [\n"), "python"), None),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_says_why_and_faults_in_prose_do_no_harm(
    project, content, cause
):
    project.write("paired.md", content)
    report = project.report()
    assert [d["code"] for d in report["diagnostics"]] == ([] if cause else ["LL101"])
    assert [cause in error["message"] for error in report["errors"]] == ([True] if cause else [])
