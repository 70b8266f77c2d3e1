"""`%load_ext leaklint` in a real kernel, running real scikit-learn."""

import re
from pathlib import Path

import pytest
from kernel_driver import Kernel

from scratch import Project, notebook

LOAD = """\
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
X, y = make_classification(40)
scaler = StandardScaler()"""
SCALE = "X = scaler.fit_transform(X)"
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y)"
FIT = "model = SVC().fit(X_train, y_train)\nprint(model.score(X_test, y_test))"
REFIT = "X_train = scaler.fit_transform(X_train)\nX_test = scaler.fit_transform(X_test)"
CORRECTED = REFIT.replace("fit_transform(X_test)", "transform(X_test)")

with_and_without_ids = pytest.mark.parametrize("ids", [True, False], ids=["ids", "no-ids"])


@with_and_without_ids
def test_a_finding_is_shown_once(kernel: Kernel, ids: bool) -> None:
    assert kernel.run_all(LOAD, SCALE, SPLIT, FIT, ids=ids) == [[], [], ["LL101"], []]
    assert kernel.run_all(LOAD, SCALE, SPLIT, FIT, ids=ids) == [[], [], [], []]
    assert kernel.listed() == ["LL101"]


def test_a_finding_comes_with_its_places_and_its_rewrite(kernel: Kernel) -> None:
    kernel.run_all(LOAD, SPLIT)
    result = kernel.run(f"{REFIT}\n{FIT}", "c")
    (output,) = result.outputs
    assert f"In [{result.number}]:2:10" in output["text/plain"]
    assert f"In [{result.number}], line 2" in output["text/html"]
    for text in output.values():
        assert "LL104" in text
        assert "+X_test = scaler.transform(X_test)" in text


def test_a_finding_comes_with_its_picture(kernel: Kernel) -> None:
    kernel.run_all(LOAD, SCALE, SPLIT, FIT)
    shown = kernel.run("%leaklint").outputs[0]
    assert re.search(r"In \[\d+\]:\d+ +learn .*█+ █+ LL101", shown["text/plain"])
    assert 'class="ll-leaked"' in shown["text/html"]


def test_the_users_text_stays_text(kernel: Kernel) -> None:
    kernel.run_all(LOAD, SCALE + "  # <script>alert('&')</script> \x1b[2J")
    (output,) = kernel.run(SPLIT).outputs
    assert "&lt;script&gt;alert(&#x27;&amp;&#x27;)" in output["text/html"]
    assert "<script" not in output["text/html"]
    assert "\x1b" not in output["text/html"] + output["text/plain"]


def test_sees_a_leak_that_the_saved_order_hides(kernel: Kernel) -> None:
    assert kernel.run_all(LOAD, SPLIT, FIT, SCALE) == [[], [], [], []]
    assert kernel.run(SPLIT, "b").codes + kernel.run(FIT, "c").codes == ["LL101"]


@with_and_without_ids
def test_a_corrected_cell_clears_its_finding(kernel: Kernel, ids: bool) -> None:
    cell = "c" if ids else None
    kernel.run_all(LOAD, SPLIT, REFIT, FIT, ids=ids)
    assert kernel.listed() == ["LL104"]
    assert kernel.run(CORRECTED, cell).codes == []
    assert kernel.listed() == []
    assert ["LL104"] in kernel.run_all(LOAD, SPLIT, REFIT, FIT, ids=ids)


def test_an_edit_that_corrects_nothing_keeps_the_finding(kernel: Kernel) -> None:
    kernel.run_all(LOAD, SCALE, SPLIT, FIT)
    edited = kernel.run(f"print(X.shape)\n{SCALE}", "b")
    assert edited.codes == []
    listing = kernel.run("%leaklint")
    assert listing.codes == ["LL101"]
    assert f"In [{edited.number}]:2:5" in listing.text


def test_loading_again_does_not_undo_a_fitted_model(kernel: Kernel) -> None:
    kernel.run_all(LOAD, SCALE, SPLIT, FIT)
    kernel.run(LOAD, "a")
    assert kernel.listed() == ["LL101"]
    kernel.run(SPLIT, "c")
    kernel.run(FIT, "d")
    assert kernel.listed() == []


def test_cells_that_only_look_alike_are_both_kept(kernel: Kernel) -> None:
    other = "Z = scaler.fit_transform(X)"
    assert kernel.run_all(LOAD, SCALE, SPLIT, FIT, other, ids=False)[2] == ["LL101"]
    assert kernel.listed() == ["LL101"]


def test_a_deleted_cell_takes_its_finding_along(kernel: Kernel) -> None:
    kernel.run_all(LOAD, SCALE, SPLIT, FIT)
    assert kernel.run("%leaklint", "e", deletedCells=["b"]).codes == []


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (f"1 / 0\n{SCALE}", []),
        (f"{SCALE}\n(", []),
        (f"{SCALE}\n1 / 0", ["LL101"]),
        (f"\n\n{SCALE}\n1 / 0", ["LL101"]),
        (f"%%time\n{SCALE}\n1 / 0", ["LL101"]),
        (f"%%time\nn = 0\n1 / n\n{SCALE}", []),
        (f"def fail(): 1 / 0\n{SCALE}\nfail()", ["LL101"]),
    ],
)
def test_only_what_ran_counts(kernel: Kernel, cell: str, expected: list[str]) -> None:
    kernel.run(LOAD)
    # Python 3.13 has a subclass of `SyntaxError` for input that stops short.
    assert kernel.run(cell).error in ("ZeroDivisionError", "SyntaxError", "_IncompleteInputError")
    assert kernel.run(f"{SPLIT}\n{FIT}").codes == expected


def test_a_warning_escapes_capture(kernel: Kernel) -> None:
    assert kernel.run_all(LOAD, f"%%capture\n{SCALE}\n{SPLIT}\n{FIT}") == [[], ["LL101"]]


def test_cells_from_before_loading_count(unloaded_kernel: Kernel) -> None:
    kernel = unloaded_kernel
    kernel.run_all(LOAD, SPLIT, REFIT, FIT)
    assert kernel.run("%load_ext leaklint").codes == ["LL104"]
    kernel.run(CORRECTED, "c")
    assert kernel.listed() == []


def test_comments_configuration_and_baseline_apply(kernel: Kernel, tmp_path: Path) -> None:
    project = Project(tmp_path)
    kernel.run_all(LOAD, SCALE, SPLIT, FIT)
    project.write("leaklint.toml", 'ignore = ["LL1"]')
    assert kernel.listed() == []

    project.write("leaklint.toml", 'baseline = "accepted.json"')
    assert "the baseline does not exist" in kernel.run("1").text
    assert kernel.run("2").outputs == []
    kernel.run(f"# leaklint: ignore[LL101]\n{SCALE}", "b")
    assert kernel.listed() == []

    path = project.write("eda.ipynb", notebook(LOAD, SCALE, SPLIT, FIT))
    project.check("--write-baseline", "accepted.json")
    kernel.reset(tmp_path)
    kernel.run(f"__vsc_ipynb_file__ = {str(path)!r}\n%load_ext leaklint")
    for _ in range(2):
        assert kernel.run_all(LOAD, SCALE, SPLIT, FIT) == [[], [], [], []]


def test_leaves_variables_and_the_interpreter_alone(unloaded_kernel: Kernel) -> None:
    kernel = unloaded_kernel
    kernel.run_all(LOAD + "\nimport gc, sys", SCALE, SPLIT, FIT, "'last value'")
    state = (
        "print(_, sys.getrecursionlimit(), gc.isenabled(), X.sum(),"
        " sorted(name for name in globals() if not name.startswith('_i')))"
    )
    before = kernel.run(state).printed
    assert kernel.run("%load_ext leaklint").codes == kernel.listed() == ["LL101"]
    assert kernel.run(state).printed == before


def test_never_raises_into_a_cell(kernel: Kernel, tmp_path: Path) -> None:
    odd = kernel.run("1", "a", deletedCells=7)
    assert (odd.error, odd.printed) == (None, "")
    assert "internal error" in odd.text
    (tmp_path / "leaklint.toml").write_bytes(b"\xff")
    assert kernel.run_all(LOAD, "", "!echo", SCALE, SPLIT)[-1] == ["LL101"]


def test_unloading_and_reloading(kernel: Kernel) -> None:
    kernel.run("%unload_ext leaklint")
    assert kernel.run_all(LOAD, SCALE, SPLIT, FIT) == [[], [], [], []]
    assert kernel.run("%leaklint").error == "UsageError"
    assert kernel.run("%reload_ext leaklint").codes == ["LL101"]
    assert kernel.run("%reload_ext leaklint").codes == ["LL101"]


def test_imports_nothing_from_the_notebooks_folder(unloaded_kernel: Kernel, tmp_path: Path) -> None:
    kernel = unloaded_kernel
    kernel.run_all(LOAD, SCALE, SPLIT, FIT, "import sys; sys.path.insert(0, '')")
    for name in ("click", "libcst", "tomllib", "leaklint_rules"):
        (tmp_path / f"{name}.py").write_text("open('imported', 'w').close()\n")
    assert kernel.run("%load_ext leaklint").codes == ["LL101"]
    assert not (tmp_path / "imported").exists()
    assert kernel.run("print(repr(sys.path[0]))").printed == "''\n"
