"""Settings name the target here, so a target encoding is found only if they are understood."""

import textwrap

import pytest

PROGRAM = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

def train(target, encoded="returned", enabled=True):
    df = pd.read_csv("orders.csv")
    if enabled:
        df["rate"] = df.groupby("shop")[encoded].transform("mean")
    X, y = df.drop(columns=target), df[target]
    X_train, X_test, y_train, y_test = train_test_split(X, y)
    print(LogisticRegression().fit(X_train, y_train).score(X_test, y_test))

"""
FILES = {
    "s.yaml": "base: &base {target: NAME}\ndata: {<<: *base}\nuse: false\nlabel: ${data.target}\n",
    "s.json": '\ufeff{"data": {"target": "NAME"}}',
    "s.toml": "[data]\r\ntarget = 'NAME'\r\n",
    "s.ini": "[data]\ntarget = NAME\n",
    "config.py": "TARGET = 'NAME'\n",
}
PARSER = "import argparse\np = argparse.ArgumentParser()\n"
YAML = "import yaml\ncfg = yaml.safe_load(open('s.yaml'))\n"
WAYS = {
    "argparse": PARSER + "p.add_argument('-t', '--the-y', default='NAME')\n"
    "train(p.parse_args().the_y)",
    "subparser": PARSER + "s = p.add_subparsers().add_parser('fit')\n"
    "s.add_argument('-y', dest='target')\ns.set_defaults(target='NAME')\n"
    "args, _ = p.parse_known_args()\ntrain(vars(args)['target'])",
    "click": "import click\n@click.group()\ndef cli(): pass\n@cli.command()\n"
    "@click.option('--y', 'target', default='NAME')\ndef fit(target): train(target)\ncli()",
    "typer": "import typer\napp = typer.Typer()\n@app.command()\n"
    "def fit(target: str = typer.Option('NAME')): train(target)\napp()",
    "fire": "import fire\ndef fit(target='NAME', on=False): train(target, enabled=on)\n"
    "fire.Fire(fit)",
    "absl": "from absl import flags\nFLAGS = flags.FLAGS\n"
    "flags.DEFINE_string('target', 'NAME', '')\ntrain(FLAGS.target)",
    "environment": "import os\ntrain(os.environ.get('TARGET', 'NAME'))",
    "module": "import config\ntrain(config.TARGET)",
    "dataclass": """
        from dataclasses import asdict, dataclass, field, replace
        @dataclass
        class Base:
            names: list = field(default_factory=lambda: ['NAME'])
            target: str = ''
        @dataclass
        class Child(Base):
            seed: int = 0
            def __post_init__(self):
                self.target = self.names[0]
        train(asdict(replace(Child(), seed=1))['target'])""",
    "pydantic": YAML + "from pydantic import BaseModel, Field\n"
    "class Data(BaseModel):\n    y: str = Field('NAME')\n"
    "class All(BaseModel):\n    data: Data\ntrain(All.model_validate(cfg).data.y)",
    "yaml": YAML + "train(cfg['data'].get('target'))",
    "json": "import json, pathlib\n"
    "train(json.loads(pathlib.Path('s.json').read_text())['data']['target'])",
    "toml": "import tomllib\ntrain(tomllib.load(open('s.toml', 'rb'))['data']['target'])",
    "ini": "import configparser\nc = configparser.ConfigParser()\nc.read('s.ini')\n"
    "train(c.get('data', 'target'))",
    "easydict": YAML + "from easydict import EasyDict\ntrain(EasyDict(cfg).data.target)",
    "yacs": "from yacs.config import CfgNode\nc = CfgNode()\nc.data = CfgNode()\n"
    "c.data.target = ''\nc.merge_from_file('s.yaml')\ntrain(c.data.target)",
    "omegaconf": "from omegaconf import OmegaConf\n"
    "train(OmegaConf.merge(OmegaConf.load('s.yaml'), OmegaConf.from_cli()).label)",
    "compose": "from hydra import compose, initialize\n"
    "with initialize(config_path='.'):\n    train(compose('s').label)",
    "dict subclass": YAML + "class C(dict):\n    __getattr__ = dict.get\n"
    "train(C(cfg['data']).target)",
    "__dict__": YAML + "class C:\n    def __init__(self, **kw): self.__dict__.update(kw)\n"
    "train(C(**cfg).data['target'])",
    "structured": "import hydra\nclass C:\n    target: str = 'NAME'\n"
    "@hydra.main(config_name='c')\ndef main(cfg: C): train(cfg.target)\nmain()",
    "class method": "import yaml\nfrom pathlib import Path\nclass C:\n    target: str\n"
    "    @classmethod\n    def load(cls, path=Path(__file__).parent / 's.yaml'):\n"
    "        with path.open() as f: return cls(**yaml.safe_load(f)['data'])\n"
    "train(C.load().target)",
    "getattr": "import importlib\ntrain(getattr(importlib.import_module('config'), 'TARGET'))",
}


def findings(project, code, name="returned", **others):
    for path, text in {**FILES, "train.py": PROGRAM + textwrap.dedent(code), **others}.items():
        (project.root / path).write_bytes(text.replace("NAME", name).encode())
    report = project.report()
    assert report["errors"] == []
    # A mean of any other column than the target is an LL101.
    return [finding for finding in report["diagnostics"] if finding["code"] != "LL101"]


def codes(*args, **others):
    return [finding["code"] for finding in findings(*args, **others)]


def test_an_option_of_a_missing_ini_file_is_not_known(project):
    code = "import configparser\nc = configparser.ConfigParser()\nc.read('missing.ini')\n"
    assert codes(project, code + "c.get('data', 'name')\ntrain(c.get('data', 'target'))") == []


@pytest.mark.parametrize("way", WAYS)
def test_a_setting_names_the_target(project, way):
    assert codes(project, WAYS[way]) == ["LL102"]
    assert codes(project, WAYS[way], "late") == []


@pytest.mark.parametrize(
    ("option", "test"),
    [
        ("action='store_true'", "args.x"),
        ("default=0", "args.x - 1 > 0"),
        ("default='a'", "args.x.lower() == 'b'"),
        ("default='a'", "args.x in ('b', 'c')"),
        ("default=[], nargs='*'", "args.x"),
    ],
)
def test_an_if_on_an_option_runs_both_ways(project, option, test):
    code = f"p.add_argument('--x', {option})\nargs = p.parse_args()\n"
    assert codes(project, f"{PARSER}{code}train('returned', enabled={test})") == ["LL102"]


def test_a_file_decides_an_if_unless_an_option_picks_the_file(project):
    use = "train('returned', enabled=cfg['use'])"
    assert codes(project, YAML + use) == []
    picked = YAML.replace("'s.yaml'", "Path(os.getenv('FILE', 's.yaml'))")
    assert codes(project, f"import os\nfrom pathlib import Path\n{picked}{use}") == ["LL102"]


@pytest.mark.parametrize(
    "name", ["args.{}", "cfg['{}']", "cfg['data']['{}']", "cfg.data.{}", "cfg.get('{}')"]
)
def test_an_unknown_name_is_the_same_column_everywhere(project, name):
    start = f"{PARSER}import elsewhere\nargs, cfg = p.parse_args(), elsewhere.load()\n"
    [found] = findings(project, f"{start}train({name.format('y')}, {name.format('y')})")
    assert found["code"] == "LL102"
    assert not {"#", "\0"} & set(found["message"])
    assert codes(project, f"{start}train({name.format('y')}, {name.format('x')})") == []


UNFOLDING = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(60)
)


@pytest.mark.parametrize(
    "text",
    ["a: [", "a: !!python/name:os.getcwd", "[" * 50_000, "a: &a [*a]", UNFOLDING, "\0", "- 1"],
    ids=["broken", "tag", "deep", "circle", "aliases", "binary", "list"],
)
def test_a_file_that_cannot_be_read_leaves_its_values_unknown(project, text):
    code = YAML + "train('returned', enabled=cfg['use'])"
    assert codes(project, code, **{"s.yaml": f"use: false\n{text}"}) == ["LL102"]


def test_a_file_that_the_program_writes_is_not_read_from_disk(project):
    code = "import yaml\nyaml.dump({'use': True}, open('s.yaml', 'w'))\n" + YAML
    assert codes(project, code + "train('returned', enabled=cfg['use'])") == ["LL102"]


def test_a_function_behind_an_unknown_decorator_is_followed(project):
    code = "import tools\n@tools.timed(1)\ndef name(): return 'NAME'\ntrain(name())"
    assert codes(project, code) == ["LL102"]


def test_a_class_whose_name_is_not_known_is_any_of_a_module(project):
    steps = "class A:\n    def go(self, f): pass\nclass B:\n    def go(self, f): f('NAME')\n"
    code = "import steps, sys\ngetattr(steps, sys.argv[1])().go(train)"
    assert codes(project, code, **{"steps.py": steps}) == ["LL102"]
