"""Libraries that are written out as Python."""

import subprocess
import sys

import pytest

from cases import lint, traced
from leaklint.api import Score, Train

TRAINER = """\
import datasets
from transformers import Trainer

class Weighted(Trainer):
    pass

reviews = datasets.load_dataset("reviews", split="train")
parts = reviews.train_test_split(seed=0)
trainer = {kind}(network, train_dataset={rows}, eval_dataset=parts["test"])
trainer.train()
print(trainer.evaluate())
"""


def test_what_happens_in_a_stub_is_placed_at_the_call_into_it():
    trace = traced(TRAINER.format(kind="Trainer", rows='parts["train"]'))
    places = [fact.site.code for fact in (*trace.all(Train), *trace.all(Score))]
    assert places == ["trainer.train()", "trainer.evaluate()"]
    assert {version.site.cell.path for version in trace.versions} == {"case.py"}


def test_a_finding_never_points_into_a_stub():
    [found] = lint(TRAINER.format(kind="Weighted", rows="reviews"))
    assert (found.code, found.line) == ("LL203", 11)
    assert {place.path for place in found.related} == {found.path}


DATA_MODULE = """\
import lightning
from torchvision.datasets import MNIST
from zoo import Net

class Digits(lightning.LightningDataModule):
    def train_dataloader(self):
        return MNIST("digits", train=True)

    def val_dataloader(self):
        return MNIST("digits", train=False)

    def test_dataloader(self):
        return MNIST("digits", train=False)

trainer = lightning.Trainer(callbacks=[lightning.pytorch.callbacks.EarlyStopping("val_loss")])
trainer.fit(Net(), Digits())
trainer.test()
"""


def test_a_finding_shows_where_a_data_module_gives_the_rows_that_choose():
    [found] = lint(DATA_MODULE)
    assert (found.code, found.line) == ("LL302", 17)
    assert 10 in {place.line for place in found.related}


SPARK_SEARCH = """\
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.tuning import CrossValidator

rows = spark.read.parquet("visits")
tuned = CrossValidator(estimator=LogisticRegression(), estimatorParamMaps=grid).fit(rows)
print(max(tuned.avgMetrics))
print(evaluator.evaluate(tuned.transform(rows)))
"""
AUTOGLUON_SEARCH = """\
from autogluon.tabular import TabularPredictor

tuned = TabularPredictor("churn").fit("visits.csv")
print(tuned.leaderboard())
"""


@pytest.mark.parametrize("code", [SPARK_SEARCH, AUTOGLUON_SEARCH])
def test_help_offers_no_scikit_learn_to_other_libraries(code):
    [found] = lint(code)
    assert found.code == "LL301"
    assert "cross_val_score" not in found.help


def test_a_framework_is_imported_only_when_it_is_used():
    program = (
        "import sys, leaklint\n"
        "leaklint.check_source('import prophet\\nprophet.Prophet().fit(rows)')\n"
        "folder = leaklint.libraries.frameworks\n"
        "print(hasattr(folder, 'prophet'), hasattr(folder, 'darts'))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["True", "False"]
