"""Programs that hand data on through files are analysed as one."""

import pytest

from scratch import notebook

START = """\
import os, pickle, shutil, sqlite3, joblib, torch
import numpy as np, pandas as pd, polars as pl, lightgbm as lgb
from pathlib import Path
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
"""
READ = 'df = pd.read_csv("raw/pumps.csv")\n'
ENCODE = 'df["risk"] = df.groupby("site")["wear"].transform("mean")\n'
HARMLESS = 'df["risk"] = df["flow"] / df["heat"]\n'
SCORE = 'print(cross_val_score(Ridge(), df[["risk"]], df["wear"]).mean())\n'
SAVE, LOAD = 'df.to_csv("work/table.csv")\n', 'df = pd.read_csv("work/table.csv")\n'

WAYS = {
    "csv": (SAVE, LOAD),
    "parquet": ('df.to_parquet("./work/t.parquet")', 'df = pd.read_parquet("work/t.parquet")'),
    "feather": ('df.to_feather("t.feather")', 'df = pd.read_feather("t.feather")'),
    "polars": ('df.to_parquet("t.parquet")', 'df = pl.scan_parquet("t.parquet").collect()'),
    "npz": ('np.savez("parts", table=df)', 'df = np.load("parts.npz")["table"]'),
    "joblib": ('joblib.dump({"t": df}, "t.joblib")', 'df = joblib.load("t.joblib")["t"]'),
    "pickle": (
        'with open("t.pkl", "wb") as f:\n    pickle.dump(df, f)',
        'with Path("t.pkl").open("rb") as f:\n    df = pickle.load(f)',
    ),
    "several pickles in a file": (
        'with open("t.pkl", "wb") as f:\n    pickle.dump(1, f)\n    pickle.dump(df, f)',
        'with open("t.pkl", "rb") as f:\n    version = pickle.load(f)\n    df = pickle.load(f)',
    ),
    "pickled bytes": (
        'Path("t.pkl").write_bytes(pickle.dumps(df))',
        'df = pickle.loads(open("t.pkl", "rb").read())',
    ),
    "a compressed pickle": (
        'import gzip\npickle.dump({"t": df}, gzip.open("t.pkl.gz", "wb"))',
        'df = pd.read_pickle("t.pkl.gz")["t"]',
    ),
    "a name in pieces": (
        'for part in ["all"]:\n    df.to_csv(f"{part}_ready.csv")',
        'df = pd.read_csv("all_ready.csv")',
    ),
    "sql": ('df.to_sql("pumps", db)', 'df = pd.read_sql("SELECT * FROM pumps;", db)'),
    "pathlib and os.path": (
        'df.to_csv((Path(__file__).resolve().parent / "work" / "t").with_suffix(".csv"))',
        'df = pd.read_csv(os.path.join(os.path.dirname(__file__), "work", "t.csv"))',
    ),
    "an unknown folder": ('df.to_csv(f"{out}/table.csv")', LOAD),
    "a folder": ('df.to_parquet(f"parts/{n}.parquet")', 'df = pd.read_parquet("parts")'),
    "a copy": (SAVE + 'shutil.copy("work/table.csv", "b.csv")', 'df = pd.read_csv("b.csv")'),
}


def write(project, **programs):
    project.write("pyproject.toml", "")
    for name, code in programs.items():
        project.write(name.replace("__", "/") + ".py", START + code + "\n")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("feature", "found"), [(ENCODE, ["train.py LL102"]), (HARMLESS, [])])
def test_a_reader_alone_finds_its_writer(project, way, feature, found):
    save, load = WAYS[way]
    write(project, prepare=READ + feature + save, train=f"{load}\n{SCORE}")
    assert project.found("train.py") == found


def test_a_chain_of_three_with_a_path_in_a_module(project):
    project.write("places.py", 'FINAL = "work/final.csv"\n')
    clean = LOAD + "from places import FINAL\ndf.dropna().to_csv(FINAL)"
    train = "import places\ndf = pd.read_csv(places.FINAL)\n" + SCORE
    write(project, prepare=READ + ENCODE + SAVE, clean=clean, train=train)
    [found] = project.report("train.py")["diagnostics"]
    assert (found["related"][0]["path"], found["related"][0]["line"]) == ("prepare.py", 8)


def test_notebooks_in_a_folder_of_their_own(project):
    write(project)
    project.write("nb/1.ipynb", notebook(START, READ, ENCODE, SAVE.replace("work", "../work")))
    project.write("nb/2.ipynb", notebook(START, LOAD.replace("work", "../work"), SCORE))
    assert project.found("nb/2.ipynb") == ["nb/2.ipynb LL102"]


def test_a_bare_name_in_another_folder_is_another_file(project):
    save, load = WAYS["feather"]
    write(project, one__prepare=READ + ENCODE + save, two__train=f"{load}\n{SCORE}")
    assert project.found() == []


def test_projects_exchange_no_data(project):
    write(
        project, inner__prepare=READ + ENCODE + SAVE.replace("work", "../work"), train=LOAD + SCORE
    )
    project.write("inner/pyproject.toml", "")
    assert project.found() == []


def test_a_link_does_not_depend_on_the_data_file(project):
    write(project, prepare=READ + ENCODE + SAVE, train=LOAD + SCORE)
    project.write("work/table.csv", "risk,wear\n")
    assert project.found("train.py") == ["train.py LL102"]


@pytest.mark.parametrize(("other", "found"), [(ENCODE, ["train.py LL102"]), (HARMLESS, [])])
def test_of_several_writers_only_what_holds_for_all_is_said(project, other, found):
    write(project, a=READ + ENCODE + SAVE, b=READ + other + SAVE, train=LOAD + SCORE)
    assert project.found("train.py") == found


def test_programs_that_feed_each_other_end(project):
    write(project, a=LOAD + 'df.to_csv("b.csv")', b='df = pd.read_csv("b.csv")\n' + SAVE + SCORE)
    assert project.found() == []


def test_a_writer_s_own_leak_is_not_the_reader_s(project):
    write(project, prepare=READ + SAVE + ENCODE + SCORE, train=LOAD + HARMLESS + SCORE)
    assert project.found("train.py") == []


PARTS = (
    READ
    + """\
rest, test = train_test_split(df, random_state=0)
train, val = train_test_split(rest, random_state=0)
for name, part in {"rest": rest, "train": train, "val": val, "test": test}.items():
    part.to_csv(f"work/{name}.csv")
"""
)
MODELS = {
    "joblib": (
        'joblib.dump(Ridge().fit(t[["flow"]], t["wear"]), "m.bin")',
        'print(joblib.load("m.bin").score(t[["flow"]], t["wear"]))',
    ),
    "lightgbm": (
        'lgb.train({}, lgb.Dataset(t[["flow"]], t["wear"])).save_model("m.txt")',
        'print(abs(lgb.Booster(model_file="m.txt").predict(t[["flow"]]) - t["wear"]).mean())',
    ),
    "keras": (
        'import keras\nm = keras.Sequential()\nm.fit(t[["flow"]], t["wear"])\nm.save("m.keras")',
        'import keras\nprint(keras.models.load_model("m.keras").evaluate(t[["flow"]], t["wear"]))',
    ),
    "torch": (
        'net = torch.nn.Linear(1, 1)\ntorch.nn.MSELoss()(net(t[["flow"]]), t["wear"]).backward()\n'
        'torch.save({"weights": net.state_dict()}, "m.pt")',
        'net = torch.nn.Linear(1, 1)\nnet.load_state_dict(torch.load("m.pt")["weights"])\n'
        'print(torch.nn.MSELoss()(net(t[["flow"]]), t["wear"]))',
    ),
}


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(("rows", "found"), [("rest", ["grade.py LL203"]), ("train", [])])
def test_a_saved_model_keeps_what_it_was_trained_on(project, kind, rows, found):
    fit, grade = MODELS[kind]
    read = 't = pd.read_csv("work/{}.csv")\n'.format
    write(project, split=PARTS, fit=read(rows) + fit, grade=read("val") + grade)
    assert project.found() == found


SWEEP = """\
t, v = pd.read_csv("work/train.csv"), pd.read_csv("work/val.csv")
best = -1
for alpha in (0.1, 1, 10):
    model = Ridge(alpha).fit(t[["flow"]], t["wear"])
    score = model.score(v[["flow"]], v["wear"])
    if score > best:
        best = score
        joblib.dump(model, "m.bin")
print(best)
"""


@pytest.mark.parametrize(("rows", "found"), [("val", ["tune.py LL301"]), ("test", [])])
def test_untouched_rows_may_be_scored_by_another_program(project, rows, found):
    grade = f't = pd.read_csv("work/{rows}.csv")\n' + MODELS["joblib"][1]
    write(project, split=PARTS, tune=SWEEP, grade=grade)
    assert project.found("tune.py") == found


@pytest.mark.parametrize(("seed", "found"), [(0, []), ("seed", []), (1, ["grade.py LL203"])])
def test_each_program_may_repeat_the_split(project, seed, found):
    fit, grade = MODELS["joblib"]
    write(
        project,
        fit=READ + "t, _ = train_test_split(df, random_state=0)\n" + fit,
        grade=READ + f"_, t = train_test_split(df, random_state={seed})\n" + grade,
    )
    assert project.found() == found


HELPER = "def scaled(X):\n    return StandardScaler().fit_transform(X)\n"
USE = READ + 'print(cross_val_score(Ridge(), scaled(df[["flow"]]), df["wear"]))'


@pytest.mark.parametrize(
    "entry",
    [
        'str(Path(__file__).parents[1] / "lib")',
        'os.path.abspath("../lib")',
        'os.path.join(os.path.dirname(os.path.dirname(__file__)), "lib")',
        'os.path.join(os.getcwd(), os.pardir, "lib")',
    ],
)
def test_a_computed_import_path(project, entry):
    run = f"import sys\nfolder = {entry}\nsys.path.insert(0, folder)\nfrom steps import scaled\n"
    write(project, lib__steps=HELPER, runs__a=run + USE)
    assert project.found("runs/a.py") == ["runs/a.py LL101"]


def test_a_module_named_like_its_package_in_a_folder_without_markers(project):
    write(project, tools__tools=HELPER, tools__a="from tools.tools import scaled\n" + USE)
    (project.root / "pyproject.toml").unlink()
    assert project.found("tools/a.py") == ["tools/a.py LL101"]


def test_a_project_import_that_is_not_found_is_recorded_as_lost(project):
    write(project, lib__steps=HELPER, runs__a="from steps import scaled\n" + USE)
    assert "lost: `steps` is in the project" in project.run("trace", "--facts", "runs/a.py").out


@pytest.mark.parametrize("library", ["pickle", "np"])
def test_the_objects_in_one_file_are_read_back_in_order(project, library):
    save = "pickle.dump(part, f)" if library == "pickle" else "np.save(f, part)"
    parts = f"for part in train_test_split(df[['flow']], df['wear']):\n        {save}"
    load = f"a, b, c, d = [{library}.load(f) for _ in (1, 2, 3, 4)]"
    score = f"with open('parts.bin', 'rb') as f:\n    {load}\nmodel = Ridge().fit(a, c)\n"
    write(project, prepare=f"{READ}with open('parts.bin', 'wb') as f:\n    {parts}")
    write(project, train=score + "print(model.score(b, d))")
    assert project.found() == []
    scale = "df[['flow']] = StandardScaler().fit_transform(df[['flow']])\n"
    write(project, prepare=f"{READ}{scale}with open('parts.bin', 'wb') as f:\n    {parts}")
    assert project.found("train.py") == ["train.py LL101"]


@pytest.mark.parametrize(("tested", "found"), [("test", []), ("val", ["train.py LL302"])])
def test_a_checkpoint_in_a_dict_keeps_what_it_was_trained_on(project, tested, found):
    start = """
def part(name):
    return torch.load(f"{name}_x.pt"), torch.load(f"{name}_y.pt")
def accuracy(x, y):
    return (net(x).argmax(1) == y).float().mean()
net = torch.nn.Linear(4, 2)
"""
    train = """
(x, y), best = part("train"), 0
for epoch in range(epochs):
    torch.nn.functional.cross_entropy(net(x), y).backward()
    now = accuracy(*part("val"))
    if now > best:
        best = now
        torch.save({"weights": net.state_dict(), "epoch": epoch}, "best.pt")
print(best)"""
    load = 'net.load_state_dict(torch.load("best.pt")["weights"])\n'
    write(project, train=start + train, evaluate=f"{start}{load}print(accuracy(*part({tested!r})))")
    assert project.found("train.py") == found


STAGES = {
    "plain": "a: {cmd: python step.py raw/a.csv a.csv}, b: {cmd: python step.py raw/b.csv b.csv}",
    "foreach": 's: {foreach: [a, b], do: {cmd: "python step.py raw/${item}.csv ${item}.csv"}}',
    "matrix": 's: {matrix: {n: [a, b]}, cmd: "python step.py raw/${item.n}.csv ${item.n}.csv"}',
}


@pytest.mark.parametrize("stages", STAGES)
@pytest.mark.parametrize(("feature", "found"), [(ENCODE, ["train.py LL102"]), (HARMLESS, [])])
def test_each_stage_that_runs_a_script_writes_its_own_file(project, stages, feature, found):
    project.write("dvc.yaml", f"stages: {{{STAGES[stages]}}}")
    step = f"import sys\ndf = pd.read_csv(sys.argv[1])\n{feature}df.to_csv(sys.argv[2])"
    write(project, step=step, train='df = pd.read_csv("b.csv")\n' + SCORE)
    assert project.found("train.py") == found


@pytest.mark.parametrize(("feature", "found"), [(ENCODE, ["train.py LL102"]), (HARMLESS, [])])
def test_a_kedro_factory_gives_a_data_set_its_path(project, feature, found):
    entry = '"{name}_table": {type: pandas.CSVDataset, filepath: "work/{name}.csv"}'
    project.write("conf/base/catalog.yml", entry)
    nodes = f"""from kedro.pipeline import node, pipeline
def prepare(df):
    {feature}    return df
def create_pipeline():
    return pipeline([node(prepare, "raw_table", "ready_table")])"""
    write(project, nodes=nodes, train='df = pd.read_csv("work/ready.csv")\n' + SCORE)
    assert project.found("train.py") == found


@pytest.mark.parametrize(("option", "found"), [("encoded", ["train.py LL102"]), ("plain", [])])
def test_a_group_in_hydras_store_names_the_file(project, option, found):
    project.write("conf/main.yaml", f"defaults: [data: {option}]")
    train = f"""import hydra
from dataclasses import dataclass
from hydra.core.config_store import ConfigStore
@dataclass
class Source:
    path: str = "work/table.csv"
store = ConfigStore.instance()
store.store(group="data", name="encoded", node=Source)
store.store(group="data", name="plain", node=Source(path="raw/pumps.csv"))
@hydra.main(config_path="conf", config_name="main")
def main(cfg):
    df = pd.read_csv(cfg.data.path)
    {SCORE}main()"""
    write(project, prepare=READ + ENCODE + SAVE, train=train)
    assert project.found("train.py") == found


def test_a_long_computation_leaves_steps_for_the_leak_behind_it(project):
    rounds = "".join(f"    x = blur{n % 2}(x) + {n}\n" for n in range(20))
    blur = "(x):\n" + "    x = np.abs(x)\n" * 20 + "    return x\n"
    calls = "".join(f"smooth(pd.read_csv('{n}.csv'))\n" for n in range(40))
    helpers = f"def blur0{blur}def blur1{blur}def smooth(x):\n{rounds}    return x\n"
    encode = f"def encode(df):\n    {ENCODE}    return df\nencode(pd.read_csv('other.csv'))\n"
    write(project, train=f"{helpers}{encode}{calls}{READ}df = encode(df)\n{SCORE}")
    assert project.found() == ["train.py LL102"]
    assert "`smooth` is not followed here" in project.run("trace", "--facts", "train.py").out
    assert "`encode` is not followed" not in project.run("trace", "--facts", "train.py").out


PER_PATIENT = """
for patient, visits in pd.read_csv("raw/beats.csv").groupby("patient_id"):
    beats = visits["volts"].to_numpy()
    windows = np.stack([beats[n : n + 50] for n in range(0, len(beats) - 50, 50)])
    np.savez(f"work/beats/{patient}.npz", x=windows, y=visits["ill"].to_numpy()[::50])"""
JOIN_FILES = """
def join(parts):
    return np.concatenate([p["x"] for p in parts]), np.concatenate([p["y"] for p in parts])
def load(names):
    return join([np.load(name) for name in names])
names = sorted(Path("work/beats").glob("*.npz"))
"""


@pytest.mark.parametrize(
    ("split", "found"),
    [
        ("a, b, c, d = train_test_split(*load(names))", ["train.py LL202"]),
        ("(a, c), (b, d) = map(load, train_test_split(names))", []),
        ("(a, c), (b, d) = load(names[:80]), load(names[80:])", []),
        ("(a, c), (b, d) = map(join, train_test_split([np.load(n) for n in names]))", []),
    ],
)
def test_a_folder_with_a_file_for_each_patient(project, split, found):
    train = f"{JOIN_FILES}{split}\nprint(Ridge().fit(a, c).score(b, d))"
    write(project, prepare=PER_PATIENT, train=train)
    assert project.found() == found
