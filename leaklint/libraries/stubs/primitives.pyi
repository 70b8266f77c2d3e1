"""What a stub can say that plain Python cannot. `libraries/stub_primitives.py` models them."""

from typing import Any

def new_model(kind: str, *settings: object) -> Any:
    """A model with `fit`, `predict` and `score`, that depends on `settings`."""

def some_columns(table: object) -> Any:
    """All the rows, and columns that are not known: for a table that holds the labels too."""

def metric(*values: object) -> Any:
    """A score of the predictions among `values`."""
