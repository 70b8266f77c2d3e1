import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cases import FIXTURES, codes, lint
from leaklint_rules import RULES

DOCS = Path(__file__).parents[2] / "docs"
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
each_leak_rule = pytest.mark.parametrize("rule", RULES[1:], ids=lambda rule: rule.code)


def example(rule, heading):
    return re.search(rf"## {heading}\n\n```python\n(.*?)```", rule.page, re.DOTALL)[1]


@each_rule
def test_metadata(rule):
    assert re.fullmatch(r"LL\d{3}", rule.code)
    assert re.fullmatch(r"[a-z]+(-[a-z]+)+", rule.name)
    assert rule.default == (not rule.code.startswith("LL5"))
    headings = re.findall(r"^## (.*)", rule.page, re.MULTILINE)
    assert headings == ["What it finds", "Why it matters", "Leaky", "Clean", "Limits"]
    kinds = {path.stem.partition("_")[0] for path in FIXTURES if path.parent.name == rule.code}
    assert kinds == {"leak", "clean"}


@each_rule
def test_the_examples_are_what_they_claim(rule):
    assert codes(example(rule, "Leaky"), rule.code) == [rule.code]
    assert codes(example(rule, "Clean"), rule.code) == []


@each_leak_rule
def test_the_help_uses_names_from_the_code(rule):
    code = example(rule, "Leaky")
    (found,) = lint(code, rule.code)
    quoted = " ".join(re.findall(r"`([^`]+)`", found.help))
    assert set(re.findall(r"\w+", quoted)) & set(re.findall(r"\w+", code)), found.help


@pytest.mark.filterwarnings("ignore")
@each_leak_rule
@pytest.mark.parametrize("heading", ["Leaky", "Clean"])
def test_the_examples_run(rule, heading, tmp_path, monkeypatch, capsys):
    chance = np.random.default_rng(0)
    numbers = {name: chance.uniform(1, 9, 120) for name in ("age", "income", "spend")}
    pd.DataFrame(numbers).assign(
        churn=np.arange(120) % 3 == 0,
        city=chance.choice(list("abcd"), 120),
        patient_id=np.arange(120) // 4,
        date=pd.date_range("2024-01-01", periods=120),
    ).to_csv(tmp_path / "visits.csv", index=False)
    monkeypatch.chdir(tmp_path)
    exec(example(rule, heading), {})
    assert np.isfinite(float(capsys.readouterr().out.split()[-1]))


def test_the_manual_is_up_to_date():
    wanted = runpy.run_path(str(DOCS / "generate_rules.py"))["pages"]()
    written = {path.name: path.read_text(encoding="utf-8") for path in (DOCS / "rules").iterdir()}
    assert written == wanted, "run `python docs/generate_rules.py`"
