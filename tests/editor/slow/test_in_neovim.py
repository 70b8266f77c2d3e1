"""Headless Neovim, set up with the very lines that the manual gives."""

import os
import re
import sys
from pathlib import Path

from scratch import CHECKOUT, LOAD, SCORE, Project

SELECT = "from sklearn.decomposition import PCA; X = PCA(2).fit_transform(X)\n"


def test_shows_a_leak_as_it_is_typed_and_suppresses_it(project: Project) -> None:
    manual = (CHECKOUT / "docs/editors.md").read_text()
    (set_up,) = re.findall(r"```lua\n(.*?)```", manual, re.DOTALL)
    project.write("documented.lua", set_up)
    project.write("train.py", LOAD + SELECT + SCORE)
    script = Path(__file__).with_name("neovim.lua")
    run = project.call(
        ["nvim", "--clean", "--headless", "-n", "-c", f"lua dofile([[{script}]])"],
        PATH=os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        XDG_STATE_HOME=str(project.root),
    )
    assert run.status == 0, run.err
    assert sorted(run.json) == ["PCA(2).fit_transform(X)", "StandardScaler().fit_transform(X)"]
    assert "# leaklint: ignore[LL101]\n'🍷'; X = " in project.read("train.py")
