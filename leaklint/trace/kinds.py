"""The kinds of the facts. Each is also the string that it is written as."""

from enum import StrEnum


class CutKind(StrEnum):
    RANDOM = "random"
    """A shuffled hold-out."""
    SAMPLE = "sample"
    FOLDS = "folds"
    POSITION = "position"
    """A slice, as in `X[:n]`."""
    THRESHOLD = "threshold"
    """A mask such as `df.year < 2020`."""
    EQUALITY = "equality"
    """A mask such as `df.part == "train"`."""
    DEALT = "dealt"
    """Every n-th row, as in `i % 5 == 0` or `X[::5]`."""
    CONDITION = "condition"
    """Any other mask."""


class LearnKind(StrEnum):
    STEP = "step"
    STATISTIC = "statistic"
    CATEGORIES = "categories"
    TARGET_ENCODER = "target encoder"
    MODEL = "model"


class Statistic(StrEnum):
    MEAN = "the mean"
    MEDIAN = "the median"
    MODE = "the commonest value"
    SPREAD = "the spread"
    MINIMUM = "the minimum"
    MAXIMUM = "the maximum"
    QUANTILE = "a quantile"
    TOTAL = "a total"
    COUNT = "a count"
    CORRELATION = "a correlation"
    PROJECTION = "the projection"
    SUMMARY = "a summary"
    EXTREME_ROW = "the extreme row"
    OTHER = "a statistic"


class ScoreKind(StrEnum):
    PLAIN = "plain"
    FOLDS = "folds"
    SEARCH = "search"
    MONITORED = "monitored"
    """Worked out by a library after each round of training."""


class Curve(StrEnum):
    """What a score has one figure for each of."""

    THRESHOLDS = "thresholds"
    ROUNDS = "rounds"
    SETTINGS = "settings"
    SIZES = "sizes"


class ChoiceKind(StrEnum):
    SETTING = "setting"
    ROUND = "round"


class Extreme(StrEnum):
    LOWEST = "lowest"
    HIGHEST = "highest"


class TimeKind(StrEnum):
    DATE = "date"
    CALENDAR = "calendar"
    SORTED = "sorted"
    INDEX = "index"
    LAG = "lag"
    WINDOW = "window"
    RESAMPLED = "resampled"


class PieceKind(StrEnum):
    WINDOWS = "windows"
    """Slices that overlap."""
    BLOCKS = "blocks"
    """Slices that do not."""
    LABELS = "labels"
    """One record's label, once for each of its pieces."""


class LeadKind(StrEnum):
    SHIFT = "shift"
    WINDOW = "window"
    FILL = "fill"
    JOIN = "join"
    """Each row was matched with the next row of another table."""
    FILTER = "filter"
    """The series was smoothed or decomposed as a whole."""


class Order(StrEnum):
    SHUFFLED = "shuffled"
    ASCENDING = "ascending"
    """By time, oldest first."""
    DESCENDING = "descending"
    """By time, newest first."""
    OTHER = "other"


class Content(StrEnum):
    """What the cells of a table are, where that changes what can be learned from them."""

    VALUES = "values"
    MISSING_MASK = "missing mask"
    """From `isna()`. Counting gaps learns nothing about the values."""
    LENGTHS = "lengths"
    """From `str.len()`. A test of these tells text from categories."""
    COEFFICIENTS = "coefficients"
    """Of a Fourier or wavelet transform. A statistic of them is a part of the filter."""
    RANDOM_NUMBERS = "random numbers"
    """Comparing them with a number makes a random split."""


class Container(StrEnum):
    FRAME = "frame"
    SERIES = "series"
    ARRAY = "array"
    SPARSE = "sparse"
    LIST = "list"
    UNKNOWN = "unknown"


class RowEffect(StrEnum):
    """What an operation does to a table's rows. One that keeps them as they are has none."""

    FILTERED = "filtered"
    MERGED = "merged"
    """Joined with another table by key, which may drop, repeat and move rows."""
    STACKED = "stacked"
    UNSTACKED = "unstacked"
    """One of the tables that were stacked is taken out again."""
    REORDERED = "reordered"
    RESAMPLED = "resampled"
    UNKNOWN = "unknown"


class GuessKind(StrEnum):
    SAME_ROWS = "keeps the rows"
    LEARNS = "learns from the rows that it is fitted on"
    FEATURES_FIRST = "takes the features first and the target second"
    BRANCH = "comes from one of several branches, and only one is followed"
    SAME_FILE = "is the file of that name that another program writes"
    SEAM = "ends where the first of two stacked files does"


class SignKind(StrEnum):
    TRAINING = "training"
    UPDATE = "update"
    """One step of training in a loop that is written by hand."""
    PREDICTING = "predicting"
    SCORING = "scoring"
    TESTING = "testing"
    """A network is run without gradients."""


class ValueKind(StrEnum):
    CONSTANT = "constant"
    SCALAR = "scalar"
    TABLE = "table"
    LIST = "list"
    DICT = "dict"
    ALTERNATIVES = "alternatives"
    SAMPLES = "samples"
    """Features and labels in one object, such as a loader."""
    ESTIMATOR = "estimator"
    STEP = "step"
    MODEL = "model"
    BOOSTER = "booster"
    COMPOSITE = "composite"
    SEARCH = "search"
    OTHER = "other"
