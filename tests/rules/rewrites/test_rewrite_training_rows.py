"""LL203."""

import pytest
from rewriting import SPLIT, XY, diagnose, fix, fixed, program, reason

FIT = "tree = DecisionTreeClassifier(random_state=0)\ntree.fit(X, y)\n"
SCORED = "result = tree.score(X_test, y_test)\nprint(result)\n"
FOLDS = "for a, b in KFold(4).split(X):\n"


@pytest.mark.parametrize(
    "code",
    [
        SPLIT + FIT,
        FIT + SPLIT,
        FIT + "X_test, y_test = X[-50:], y[-50:]\n",
        SPLIT + FIT.replace("(X, y)", "(X_test, y_test)"),
        SPLIT + FIT.replace("(X, y)", "(X.copy(), y.values.ravel())"),
        SPLIT.replace("X_train", "_").replace("y_train", "_") + FIT,
        "X_train, X_test, y_train, y_test = X[:150], X[150:], y[:150], y[150:]\n" + FIT,
        "train, test = train_test_split(df, random_state=0)\n"
        'X_test, y_test = test[["income", "spend"]], test["churn"]\n' + FIT,
        SPLIT
        + "def learn(a, b):\n    return DecisionTreeClassifier().fit(a, b)\ntree = learn(X, y)\n",
    ],
)
def test_the_model_is_fitted_on_the_training_part(code):
    done = fixed("LL203", XY, code, SCORED)
    assert done.after["tree"].tree_.n_node_samples[0] == 150
    assert done.before["result"] == 1 > done.after["result"]
    assert done.after["y_test"].equals(done.before["y_test"])


def test_each_fold_is_fitted_on_its_training_rows():
    body = "    tree = DecisionTreeClassifier().fit(X, y)\n"
    body += "    print(tree.score(X.iloc[b], y.iloc[b]))\n"
    assert fixed("LL203", XY, FOLDS + body).after["tree"].tree_.n_node_samples[0] == 150


def test_a_model_whose_training_adds_up_is_built_for_each_fold():
    done = fixed(
        "LL203",
        XY,
        """
        from sklearn.neural_network import MLPClassifier
        net = MLPClassifier()  # small on purpose
        for a, b in KFold(4).split(X):
            net.partial_fit(X.iloc[a], y.iloc[a], classes=[0, 1])
            print(net.score(X.iloc[b], y.iloc[b]))
        """,
    )
    assert (done.before["net"].t_, done.after["net"].t_) == (600, 150)
    assert done.code.count("# small on purpose") == 1


KERAS = """\
import keras
inputs = keras.Input((2,))
net = keras.Model(inputs, keras.layers.Dense(1)(inputs))
optimiser = keras.optimizers.Adam()
net.compile(optimiser, "mse")
"""
KERAS_FOLDS = (
    FOLDS + "    net.fit(X.iloc[a], y.iloc[a])\n    print(net.evaluate(X.iloc[b], y.iloc[b]))\n"
)


@pytest.mark.parametrize(("look", "copies"), [("", 1), ("net.summary()\n", 2)])
def test_a_network_takes_its_layers_and_its_optimiser_into_the_loop(look, copies):
    code = fix(program(XY, KERAS, look, KERAS_FOLDS))
    assert not diagnose(code) and code.count("net.compile") == copies
    assert all(f"    {line}" in code.partition(FOLDS)[2] for line in KERAS.splitlines()[1:])


DECLINED = {
    "no training part of": SPLIT + "X = X * 2\nX[X < 0] = 0\n" + FIT + SCORED,
    "not ready before": FIT + "X = X.copy()\n" + SPLIT + SCORED,
    "seeded generator": "np.random.seed(0)\n"
    + FIT
    + SPLIT.replace(", random_state=0", "")
    + SCORED,
    "trained before the loop": KERAS
    + 'more = pd.read_csv("more.csv")\nnet.fit(more[["a"]], more["b"])\n'
    + KERAS_FOLDS,
}


@pytest.mark.parametrize("why", DECLINED)
def test_declines(why):
    assert why in reason("LL203", XY, DECLINED[why])
