"""Libraries that are written out as Python."""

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
