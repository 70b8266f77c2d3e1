"""What a stub can say that plain Python cannot. `libraries/stub_primitives.py` models them."""

from collections.abc import Callable
from typing import Any

def new_model(kind: str, *settings: object, owner: object = None) -> Any:
    """A model with `fit`, `predict` and `score`, that depends on `settings`.

    Messages call it by the user's name for `owner`, or else for the model itself.
    """

def some_columns(table: object) -> Any:
    """All the rows, and columns that are not known: for a table that holds the labels too."""

def metric(*values: object) -> Any:
    """A score of the predictions among `values`."""

def show(*values: object) -> None:
    """The library prints these scores, or sends them to a tracker."""

def surely(condition: object) -> bool:
    """False where the condition cannot be decided. A setting counts with its default."""

def is_a(value: object, kind: type) -> bool:
    """`isinstance`, for `list`, `tuple`, `dict`, `str` and classes. False where it is not known."""

def defines(value: object, method: str) -> bool:
    """Whether `value` is an object whose class, the user's or a stub's, has this method."""

def reads_arguments(method: object) -> bool:
    """Whether one of the user's methods uses any parameter but `self`."""

def repeatably(function: Callable[..., object], *args: object) -> Any:
    """Calls it so that a random split in it gives the same parts as the last time."""

def store(path: object, value: object) -> None:
    """Writes a file, unless `path` is `None`."""

def stored(path: object) -> Any:
    """What this program or another has written there, or `None`."""

def hold_out(table: object, shuffle: object = True) -> tuple[Any, Any]:
    """A training and a held-out part. The split bears the name of the user's call."""

def best_of(attempt: Callable[[Any], object]) -> Any:
    """Calls `attempt` with candidate settings, and picks by the scores that it returns.

    The result holds the winning settings as `params`, and their score as `value`.
    """

def search_score(model: object, features: object) -> Any:
    """The score of one candidate in a search. It is no result unless the user shows it."""

class Network:
    """As a base class, `torch.nn.Module`."""

class Hyperparameters:
    """As a base class, it has Lightning's `save_hyperparameters`."""

class Driven:
    """The user's network, as a trainer class sees it. It depends on `settings` from now on."""

    def __init__(self, model: object, *settings: object) -> None: ...
    def fit(self, rows: object) -> None: ...
    def weights(self) -> Any:
        """The network as it is now, to be stored."""

    def predict(self, rows: object) -> Any: ...
    def score(self, rows: object) -> Any: ...
    def watch(self, rows: object, given_by: object = None) -> Any:
        """The scores of each round. `given_by` is the user's method that returned the rows."""

    def keep_best(self, watched: object) -> Any:
        """Training stops at, or goes back to, the best of those rounds. Gives its score."""
