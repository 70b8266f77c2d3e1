"""What generated programs are put together from. `TARGET` stands for the label's column."""

from typing import NamedTuple

IMPORTS = {
    "ce": "import category_encoders as ce",
    "lgb": "import lightgbm as lgb",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "RandomOverSampler": "from imblearn.over_sampling import RandomOverSampler",
    "SMOTE": "from imblearn.over_sampling import SMOTE",
    "PCA": "from sklearn.decomposition import PCA",
    "SelectKBest": "from sklearn.feature_selection import SelectKBest, f_regression",
    "SimpleImputer": "from sklearn.impute import SimpleImputer",
    "Ridge": "from sklearn.linear_model import Ridge",
    "RidgeClassifier": "from sklearn.linear_model import RidgeClassifier",
    "accuracy_score": "from sklearn.metrics import accuracy_score",
    "r2_score": "from sklearn.metrics import r2_score",
    "resample": "from sklearn.utils import resample",
    **{
        name: f"from sklearn.model_selection import {name}"
        for name in (
            *("GridSearchCV", "KFold", "StratifiedKFold", "TimeSeriesSplit"),
            *("cross_val_score", "cross_validate", "train_test_split"),
        )
    },
    **{
        name: f"from sklearn.preprocessing import {name}"
        for name in ("MinMaxScaler", "StandardScaler", "TargetEncoder", "scale")
    },
}


class Step(NamedTuple):
    """Lines that work on `df`, and the columns that they give the model."""

    code: str
    columns: str = ""
    needs_classes: bool = False


ENCODINGS = [
    Step('df["rate"] = df["city"].map(df.groupby("city")[TARGET].mean())', "rate"),
    Step('df["rate"] = df.groupby("city")[TARGET].transform("mean")', "rate"),
    Step('df["rate"] = df.groupby(["city", "kind"])[TARGET].transform("median")', "rate"),
    Step('df["rate"] = df.groupby("shop")[TARGET].transform(lambda s: s.mean())', "rate"),
    Step('df = df.assign(rate=df.groupby("city")[TARGET].transform("mean"))', "rate"),
    Step('df["rate"] = df[TARGET].groupby(df["city"]).transform("mean")', "rate"),
    Step(
        """
        rates = df.groupby("city")[TARGET].mean()
        df["city"] = df["city"].map(rates)
        """,
        "city",
    ),
    Step(
        """
        rates = df.groupby(["city"])[TARGET].mean().to_dict()
        df["rate"] = df["city"].apply(lambda city: rates[city])
        """,
        "rate",
    ),
    Step(
        """
        rates = dict(df.groupby("shop")[TARGET].mean())
        df["rate"] = df["shop"].replace(rates)
        """,
        "rate",
    ),
    Step(
        """
        rates = df.groupby("city")[TARGET].mean().rename("rate").reset_index()
        df = df.merge(rates, on="city", how="left")
        """,
        "rate",
    ),
    Step(
        """
        rates = df.groupby(["shop", "kind"], as_index=False).agg(rate=(TARGET, "mean"))
        df = pd.merge(df, rates, on=["shop", "kind"])
        """,
        "rate",
    ),
    Step(
        """
        rates = df.groupby("city").agg({TARGET: ["mean", "max"]})
        rates.columns = ["rate", "top"]
        df = df.join(rates, on="city")
        """,
        "rate top",
    ),
    Step(
        """
        rates = df[["city", TARGET]].groupby("city").mean().reset_index()
        rates.columns = ["city", "rate"]
        df = df.merge(rates, on="city")
        """,
        "rate",
    ),
    Step(
        """
        for column in ["city", "shop"]:
            df[column + "_rate"] = df[column].map(df.groupby(column)[TARGET].mean())
        """,
        "city_rate shop_rate",
    ),
    Step(
        """
        encodings = {c: df.groupby(c)[TARGET].mean() for c in ["city", "shop"]}
        for column, rates in encodings.items():
            df[f"{column}_rate"] = df[column].map(rates)
        """,
        "city_rate shop_rate",
    ),
    Step(
        """
        prior = df[TARGET].mean()
        stats = df.groupby("city")[TARGET].agg(["mean", "count"])
        smooth = (stats["count"] * stats["mean"] + 5 * prior) / (stats["count"] + 5)
        df["rate"] = df["city"].map(smooth)
        """,
        "rate",
    ),
    Step(
        """
        groups = df.groupby("city")[TARGET]
        df["rate"] = (groups.transform("sum") + df[TARGET].mean()) / (groups.transform("size") + 1)
        """,
        "rate",
    ),
    Step(
        """
        def smoothed(table, by, on, weight):
            overall = table[on].mean()
            counts = table.groupby(by)[on].count()
            means = table.groupby(by)[on].mean()
            return table[by].map((counts * means + weight * overall) / (counts + weight))

        df["rate"] = smoothed(df, "city", TARGET, 10)
        df["shop_rate"] = smoothed(df, by="shop", on=TARGET, weight=3)
        """,
        "rate shop_rate",
    ),
    Step(
        """
        rates = df.groupby("city")[TARGET].mean()
        good = rates[rates > 0.4].index
        df["good"] = df["city"].isin(good).astype(int)
        """,
        "good",
    ),
    Step(
        """
        order = df.groupby("city")[TARGET].mean().sort_values().index
        df["place"] = df["city"].map({city: n for n, city in enumerate(order)})
        """,
        "place",
    ),
    Step('df["place"] = df["city"].map(df.groupby("city")[TARGET].mean().rank())', "place"),
    Step(
        """
        rates = df.pivot_table(index="city", values=TARGET, aggfunc="mean")
        df["rate"] = df["city"].map(rates[TARGET])
        """,
        "rate",
    ),
    Step(
        """
        shares = pd.crosstab(df["city"], df[TARGET], normalize="index")
        df["rate"] = df["city"].map(shares[1])
        """,
        "rate",
        needs_classes=True,
    ),
    Step(
        """
        rates = {}
        for city in df["city"].unique():
            rates[city] = df.loc[df["city"] == city, TARGET].mean()
        df["rate"] = df["city"].map(rates)
        """,
        "rate",
    ),
    Step(
        """
        hits = df[df[TARGET] == 1].groupby("city").size()
        df["rate"] = df["city"].map(hits / df.groupby("city").size()).fillna(0)
        """,
        "rate",
        needs_classes=True,
    ),
    Step(
        """
        rates = df.groupby("city")[TARGET].mean().clip(0.05, 0.95)
        df["odds"] = df["city"].map(np.log(rates / (1 - rates)))
        """,
        "odds",
        needs_classes=True,
    ),
    Step(
        """
        rates = df.groupby("city")[TARGET].apply(lambda s: (s > 0.5).mean())
        df["rate"] = df["city"].map(rates)
        """,
        "rate",
    ),
    Step(
        """
        encoder = ce.TargetEncoder(cols=["city"])
        df["rate"] = encoder.fit_transform(df["city"], df[TARGET])
        """,
        "rate",
    ),
    Step(
        """
        encoder = TargetEncoder(target_type="KIND").fit(df[["city", "shop"]], df[TARGET])
        df[["city_rate", "shop_rate"]] = encoder.transform(df[["city", "shop"]])
        """,
        "city_rate shop_rate",
    ),
    Step(
        """
        def shrunk(labels):
            return (labels.sum() + 2) / (len(labels) + 4)

        df["rate"] = df["city"].map(df.groupby("city")[TARGET].apply(shrunk))
        df["shop_rate"] = df.groupby("shop")[TARGET].transform(shrunk)
        """,
        "rate shop_rate",
    ),
    Step(
        """
        df["city"] = df["city"].astype("category")
        rates = df.groupby("city")[TARGET].mean().to_dict()
        df["rate"] = df["city"].map(rates).astype(float)
        """,
        "rate",
    ),
    Step(
        """
        rates = df.groupby("city")[TARGET].mean()
        df["rate"] = df["city"].map(rates).fillna(df[TARGET].mean())
        """,
        "rate",
    ),
    Step(
        """
        def encode(table, column):
            return table.groupby(column)[TARGET].mean()

        df["rate"] = df["city"].map(encode(df, "city"))
        """,
        "rate",
    ),
    Step(
        """
        stats = df.groupby("city")[TARGET].agg(["sum", "count"]).reset_index()
        stats["rate"] = stats["sum"] / stats["count"]
        df = df.merge(stats[["city", "rate"]], how="left", on="city")
        """,
        "rate",
    ),
    Step(
        """
        for column in ["city", "shop"]:
            rates = df.groupby(column)[TARGET].mean().reset_index(name=f"{column}_rate")
            df = df.merge(rates, on=column, how="left")
        """,
        "city_rate shop_rate",
    ),
    Step(
        """
        rates = df.groupby("city")[TARGET].mean()
        df["good"] = np.where(df["city"].map(rates) > 0.4, 1, 0)
        """,
        "good",
    ),
    Step(
        """
        rates = df.groupby(["shop", "kind"])[TARGET].mean()
        df["rate"] = df.set_index(["shop", "kind"]).index.map(rates)
        """,
        "rate",
    ),
    Step(
        """
        rates = df.groupby(["shop", "kind"])[TARGET].mean()
        df["rate"] = [rates[key] for key in zip(df["shop"], df["kind"])]
        """,
        "rate",
    ),
    Step(
        """
        shares = df.groupby("city")[TARGET].value_counts(normalize=True).unstack(fill_value=0)
        df["rate"] = df["city"].map(shares[1])
        """,
        "rate",
        needs_classes=True,
    ),
    Step(
        """
        for column in ["city"]:
            encoder = ce.LeaveOneOutEncoder().fit(df[column], df[TARGET])
            df[column] = encoder.transform(df[column])
        """,
        "city",
    ),
    Step(
        """
        def encode(keys, labels):
            both = pd.concat([keys, labels], axis=1)
            stats = both.groupby(keys.name)[labels.name].agg(["mean", "count"])
            weight = stats["count"] / (stats["count"] + 2)
            return keys.map(labels.mean() * (1 - weight) + stats["mean"] * weight)

        df["rate"] = encode(df["city"], df[TARGET])
        """,
        "rate",
    ),
    Step(
        """
        class RateEncoder:
            def fit(self, table, column):
                self.rates = table.groupby(column)[TARGET].mean()
                return self

            def transform(self, keys):
                return keys.map(self.rates)

        df["rate"] = RateEncoder().fit(df, "city").transform(df["city"])
        """,
        "rate",
    ),
]

STATISTICS = [
    Step('df["age"] = df["age"].fillna(df["age"].median())', "age"),
    Step('df.fillna({"age": df["age"].mean()}, inplace=True)', "age"),
    Step('df.loc[df["age"].isna(), "age"] = df["age"].mean()', "age"),
    Step('df["age"] = df["age"].fillna(df.groupby("kind")["age"].transform("median"))', "age"),
    Step('df[["age"]] = SimpleImputer().fit_transform(df[["age"]])', "age"),
    Step(
        """
        for column in ["age", "debt"]:
            df[column] = df[column].fillna(df[column].mean())
        """,
        "age debt",
    ),
    Step(
        """
        usual = df["age"].mean()
        df["age"] = df["age"].fillna(usual)
        df["burden"] = df["income"] / df["age"]
        """,
        "age burden",
    ),
    Step('df["income"] = (df["income"] - df["income"].mean()) / df["income"].std()'),
    Step(
        """
        low, high = df["spend"].min(), df["spend"].max()
        df["spend"] = (df["spend"] - low) / (high - low)
        """
    ),
    Step('df["income"] = df["income"].clip(upper=df["income"].quantile(0.9))'),
    Step('df["band"] = pd.qcut(df["income"], 3, labels=False)', "band"),
    Step('df["crowd"] = df["city"].map(df["city"].value_counts())', "crowd"),
    Step('df["gap"] = df["spend"] - df.groupby("city")["spend"].transform("mean")', "gap"),
    Step(
        """
        scaler = MinMaxScaler()
        df[["income", "spend"]] = scaler.fit_transform(df[["income", "spend"]])
        df["root"] = df["income"] ** 0.5
        """,
        "root",
    ),
    Step(
        """
        components = PCA(n_components=1).fit_transform(df[["income", "spend"]])
        df["first"] = components[:, 0]
        """,
        "first",
    ),
]

BETWEEN = [
    'df = df[df["units"] > 3]',
    'df = df[df["units"] > 3].reset_index(drop=True)',
    'df = df.dropna(subset=["score"])',
    'df.dropna(subset=["score"], inplace=True)',
    "df = df.drop(df.index[[3, 17]])",
    'df = df.sort_values("units")',
    "df = df.sample(frac=1, random_state=1).reset_index(drop=True)",
    'df = df.merge(pd.read_csv("kinds.csv"), on="kind", how="left")',
    'df["spend"] = df["spend"] * 2',
    'df = df.drop(columns=["score"])',
    "print(df.shape)",
]

ON_FEATURES = [
    "X = StandardScaler().fit_transform(X)",
    "scaler = MinMaxScaler()\nscaler.fit(X)\nX = scaler.transform(X)",
    "X = pd.DataFrame(StandardScaler().fit_transform(X))",
    "X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1)",
    "X = scale(X)",
    "pca = PCA(n_components=2)\nX = pca.fit_transform(X)",
    "selector = SelectKBest(f_regression, k=1)\nX = selector.fit_transform(X, y)",
]

SAMPLERS = [
    "X, y = SMOTE(k_neighbors=2, random_state=0).fit_resample(X, y)",
    "sampler = RandomOverSampler(random_state=0)\nX, y = sampler.fit_resample(X, y)",
]

BY_HAND = [
    """
    many, few = df[df[TARGET] == 0], df[df[TARGET] == 1]
    df = pd.concat([many, few.sample(len(many), replace=True, random_state=0)])
    """,
    """
    many = df[df[TARGET] == 0]
    few = df[df[TARGET] == 1]
    more = resample(few, n_samples=len(many), random_state=0)
    df = pd.concat([many, more])
    """,
]

SPLITS = [
    "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)",
    "seed = 4\nX_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)",
    "np.random.seed(3)\nX_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3)",
    """
    cut = int(len(X) * 0.7)
    X_train, X_test, y_train, y_test = X[:cut], X[cut:], y[:cut], y[cut:]
    """,
]
STRATIFIED = "X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=1)"

SCORES = [
    "model = MODEL().fit(X_train, y_train)\nprint(model.score(X_test, y_test))",
    "model = MODEL()\nmodel.fit(X_train, y_train)\nprint(METRIC(y_test, model.predict(X_test)))",
]

# `ROWS(X, rows)` stands for `X.iloc[rows]` or `X[rows]`.
EVALUATIONS = [
    "print(cross_val_score(MODEL(), X, y, cv=2).mean())",
    """
    folds = KFold(n_splits=2, shuffle=True, random_state=0)
    model = MODEL()
    results = cross_validate(model, X, y, cv=folds)
    print(results["test_score"])
    """,
    """
    search = GridSearchCV(MODEL(), {"alpha": [2]}, cv=KFold(2))
    search.fit(X, y)
    print(search.best_params_["alpha"], search.cv_results_["mean_test_score"])
    """,
    """
    for train, test in KFold(2, shuffle=True, random_state=0).split(X):
        model = MODEL().fit(ROWS(X, train), ROWS(y, train))
        print(model.score(ROWS(X, test), ROWS(y, test)))
    """,
    """
    scores = []
    folds = KFold(n_splits=2)
    for number, (train, test) in enumerate(folds.split(X, y)):
        X_train, X_test = ROWS(X, train), ROWS(X, test)
        y_train, y_test = ROWS(y, train), ROWS(y, test)
        model = MODEL()
        model.fit(X_train, y_train)
        scores.append(METRIC(y_test, model.predict(X_test)))
    print(np.mean(scores))
    """,
    """
    mask = np.random.rand(len(X)) < 0.7
    X_train, X_test, y_train, y_test = X[mask], X[~mask], y[mask], y[~mask]
    model = MODEL().fit(X_train, y_train)
    print(METRIC(y_test, model.predict(X_test)))
    """,
    """
    order = np.random.default_rng(0).permutation(len(X))
    train, test = order[:40], order[40:]
    model = MODEL().fit(ROWS(X, train), ROWS(y, train))
    print(model.score(ROWS(X, test), ROWS(y, test)))
    """,
    """
    def report(model, X, y):
        print(cross_val_score(model, X, y, cv=KFold(2)).mean())

    report(MODEL(), X, y)
    """,
    """
    def fit_and_score(model, X, y):
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=2)
        model.fit(X_train, y_train)
        return METRIC(y_test, model.predict(X_test))

    print(fit_and_score(MODEL(), X, y))
    """,
    """
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    print(cross_val_score(MODEL(), X_train, y_train, cv=KFold(2)).mean())
    print(MODEL().fit(X_train, y_train).score(X_test, y_test))
    """,
    """
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    print(MODEL().fit(X_train, y_train).score(X_test, y_test))
    print(cross_val_score(MODEL(), X, y, cv=KFold(2)).mean())
    """,
    """
    X_rest, X_test, y_rest, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
    X_train, X_val, y_train, y_val = train_test_split(X_rest, y_rest, random_state=0)
    model = MODEL().fit(X_train, y_train)
    print(model.score(X_val, y_val), model.score(X_test, y_test))
    """,
]

REFITS = [
    """
    scaler = StandardScaler()
    X_train = scaler.fit_transform(X_train)
    X_test = scaler.fit_transform(X_test)
    """,
    """
    X_train = MinMaxScaler().fit_transform(X_train)
    X_test = MinMaxScaler().fit_transform(X_test)
    """,
    "X_train = X_train - X_train.mean(axis=0)\nX_test = X_test - X_test.mean(axis=0)",
]

# These follow a split.
CHOICES = [
    """
    best, best_alpha = -np.inf, None
    for alpha in [0.1, 30]:
        model = MODEL(alpha=alpha).fit(X_train, y_train)
        score = model.score(X_test, y_test)
        if score > best:
            best, best_alpha = score, alpha
    print(best, best_alpha)
    """,
    """
    scores = []
    for alpha in range(1, 4):
        model = MODEL(alpha=alpha)
        model.fit(X_train, y_train)
        scores.append(METRIC(y_test, model.predict(X_test)))
    print(max(scores))
    """,
    """
    search = GridSearchCV(MODEL(), {"alpha": [0.1, 30]}, cv=KFold(2))
    search.fit(X, y)
    print(METRIC(y_test, search.predict(X_test)))
    """,
    "model = MODEL().fit(X, y)\nprint(METRIC(y_test, model.predict(X_test)))",
    """
    model = lgb.BOOSTER(n_estimators=3, min_child_samples=5, verbose=-1, n_jobs=1)
    model.fit(X_train, y_train, eval_set=[(X_test, y_test)], callbacks=[lgb.early_stopping(1)])
    print(METRIC(y_test, model.predict(X_test)))
    """,
]

BEST_SCORE = """
search = GridSearchCV(MODEL(), {"alpha": [0.1, 30]}, cv=KFold(2))
search.fit(X, y)
print(search.best_score_)
"""

DATES = [
    'df["date"] = pd.to_datetime(df["date"])\ndf["month"] = df["date"].dt.month',
    """
    df["date"] = pd.to_datetime(df["date"])
    df = df.sort_values("date")
    df["month"] = df["date"].dt.month
    """,
    """
    df["date"] = pd.to_datetime(df["date"])
    df = df.set_index("date")
    df["month"] = df.index.month
    """,
    'df["month"] = pd.to_datetime(df["day_first"], dayfirst=True).dt.month',
]

AHEAD = """
df["date"] = pd.to_datetime(df["date"])
df = df.sort_values("date")
df["ahead"] = df[TARGET].shift(-3)
df = df.dropna(subset=["ahead"])
"""

PER_PATIENT = 'df["usual"] = df.groupby("patient_id")["spend"].transform("mean")'
