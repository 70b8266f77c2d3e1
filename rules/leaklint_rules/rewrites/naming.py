"""Names for what a rewrite has to introduce."""

_WORDS = (
    ("Scaler", "scaler"),
    ("Imputer", "imputer"),
    ("Vectorizer", "vectorizer"),
    ("Encoder", "encoder"),
    ("Select", "selector"),
    ("RFE", "selector"),
    ("Threshold", "selector"),
    ("Sampler", "sampler"),
    ("SMOTE", "sampler"),
    ("PCA", "pca"),
    ("SVD", "svd"),
)


def step_word(kind: str) -> str:
    """What a person would call an instance of a transformer class."""
    return next((word for part, word in _WORDS if part in kind), "transformer")
