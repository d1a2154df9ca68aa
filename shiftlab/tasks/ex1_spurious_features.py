"""Exercise 1: accuracy by group, group weights, and models with and without a shortcut."""

import numpy as np
from numpy.random import RandomState
from sklearn.linear_model import LogisticRegression

from grader.author.task import Arguments, task
from shiftlab.inputs import Array
from shiftlab.tasks.draw import distinct_tenths, extreme_chances, table_rows, tenths


def _sizes(rng: RandomState, large: bool) -> Array:
    return rng.permutation([2, 3, 4, 7] if large else [1, 2, 2, 3]).reshape(2, 2)


def _predicted(rng: RandomState, sizes: Array, hopeless_group: bool = False) -> Arguments:
    """The largest group has an error. Each has a right prediction, but for a hopeless one."""
    right = np.minimum(rng.randint(1, np.maximum(sizes, 1) + 1), sizes)
    right.flat[sizes.argmax()] = 0 if hopeless_group else rng.randint(1, sizes.max())
    wrong, y, s = table_rows(rng, np.array([right, sizes - right]))
    return {"y": y, "s": s, "pred": y ^ wrong}


def _one_empty(rng: RandomState, large: bool) -> Array:
    return rng.permutation([0, 3, 5, 6] if large else [0, 1, 2, 4]).reshape(2, 2)


def _one_attribute(rng: RandomState, large: bool) -> Array:
    return np.column_stack([[0, 0], rng.permutation([4, 7] if large else [2, 3])])


def _unequal_groups(rng: RandomState, large: bool) -> Arguments:
    return _predicted(rng, _sizes(rng, large))


def _an_empty_group(rng: RandomState, large: bool) -> Arguments:
    return _predicted(rng, _one_empty(rng, large))


def _two_empty_groups(rng: RandomState, large: bool) -> Arguments:
    return _predicted(rng, _one_attribute(rng, large))


def _a_hopeless_group(rng: RandomState, large: bool) -> Arguments:
    return _predicted(rng, _sizes(rng, large), hopeless_group=True)


@task(points=2)
def group_accuracies(y: Array, s: Array, pred: Array) -> Array:
    """Return the 2×2 array of accuracies, indexed [y, s], with nan for an empty group."""
    table = np.full((2, 2), np.nan)
    for label in (0, 1):
        for attribute in (0, 1):
            group = (y == label) & (s == attribute)
            if group.any():
                table[label, attribute] = np.mean(pred[group] == label)
    return table


@group_accuracies.mistake(
    "transposed", "Your table is indexed [s, y]. The label picks the row, the attribute the column."
)
def _(y: Array, s: Array, pred: Array) -> Array:
    right = pred == y
    return np.array([[right[(y == a) & (s == b)].mean() for a in (0, 1)] for b in (0, 1)])


@group_accuracies.mistake(
    "0 for an empty group",
    "An empty group gets 0, which says that the model is always wrong there. Its accuracy is "
    "unknown: `nan`.",
)
def _(y: Array, s: Array, pred: Array) -> Array:
    table = np.zeros((2, 2))
    for label, attribute in set(zip(y, s, strict=True)):
        table[label, attribute] = np.mean(pred[(y == label) & (s == attribute)] == label)
    return table


@group_accuracies.mistake(
    "divides by all rows",
    "You divided each group's right predictions by the number of all rows. Divide by the size of "
    "the group.",
)
def _(y: Array, s: Array, pred: Array) -> Array:
    right = pred == y
    return np.array([[np.mean(right & (y == a) & (s == b)) for b in (0, 1)] for a in (0, 1)])


@group_accuracies.mistake(
    "share predicted 1",
    "This is how often the model predicts 1 in each group. Where y = 0, a prediction of 1 is an "
    "error.",
)
def _(y: Array, s: Array, pred: Array) -> Array:
    return np.array([[pred[(y == a) & (s == b)].mean() for b in (0, 1)] for a in (0, 1)])


@task(points=2)
def worst_group_accuracy(y: Array, s: Array, pred: Array) -> float:
    """Return the least accuracy of a non-empty (y, s) group."""
    group = 2 * y + s
    return min(np.mean((pred == y)[group == g]) for g in np.unique(group))


for _task in (group_accuracies, worst_group_accuracy):
    _task.case("unequal groups")(_unequal_groups)
    _task.case("an empty group")(_an_empty_group)
    _task.case("two empty groups")(_two_empty_groups)
    _task.case("a group with no right prediction")(_a_hopeless_group)


for _task in (group_accuracies, worst_group_accuracy):

    @_task.drawn("thousands of rows, in groups that are almost always right or wrong")
    def _(rng: RandomState) -> Arguments:
        group = rng.permutation(np.repeat(rng.permutation(4), [4000, 900, 70, 7]))
        y, s, sizes = group // 2, group % 2, np.bincount(group)
        right = rng.rand(len(y)) < np.where(sizes[group] == 900, 0.006, 0.997)
        return {"y": y, "s": s, "pred": np.where(right, y, 1 - y)}


@worst_group_accuracy.mistake(
    "nan from an empty group",
    "The `nan` of an empty group gets into your minimum. Only groups with rows compete.",
)
def _(y: Array, s: Array, pred: Array) -> float:
    return np.min([np.mean((pred == y)[2 * y + s == g]) for g in range(4)])


@worst_group_accuracy.mistake(
    "nan from an empty first group",
    "Python's `min` cannot compare with `nan`, and returns it whenever it comes first. Leave the "
    "empty groups out.",
)
def _(y: Array, s: Array, pred: Array) -> float:
    return min(np.mean((pred == y)[2 * y + s == g]) for g in range(4))


@worst_group_accuracy.mistake(
    "0 for an empty group", "You count an empty group as an accuracy of 0. Leave it out."
)
def _(y: Array, s: Array, pred: Array) -> float:
    groups = [(pred == y)[2 * y + s == g] for g in range(4)]
    return min(right.mean() if len(right) else 0.0 for right in groups)


@worst_group_accuracy.mistake(
    "worst class",
    "This is the accuracy of the worse class. A group is a pair of label and attribute, so there "
    "are up to four.",
)
def _(y: Array, s: Array, pred: Array) -> float:
    return min(np.mean(pred[y == label] == label) for label in np.unique(y))


@worst_group_accuracy.mistake(
    "groups by y + s",
    "You merged the groups (0, 1) and (1, 0), as happens when a group is numbered by the plain sum "
    "of `y` and `s`. Keep all four apart.",
)
def _(y: Array, s: Array, pred: Array) -> float:
    return min(np.mean((pred == y)[y + s == g]) for g in np.unique(y + s))


@task(points=2)
def group_weights(y: Array, s: Array) -> Array:
    """Return a weight per row. Non-empty groups have equal totals, and the weights sum to n."""
    group = 2 * y + s
    sizes = np.bincount(group)
    return len(y) / (np.count_nonzero(sizes) * sizes[group])


def _grouped(rng: RandomState, sizes: Array) -> Arguments:
    y, s = table_rows(rng, sizes)
    return {"y": y, "s": s}


group_weights.case("unequal groups")(lambda rng, large: _grouped(rng, _sizes(rng, large)))
group_weights.case("an empty group")(lambda rng, large: _grouped(rng, _one_empty(rng, large)))
group_weights.case("two empty groups")(lambda rng, large: _grouped(rng, _one_attribute(rng, large)))


@group_weights.drawn("one row against hundreds")
def _(rng: RandomState) -> Arguments:
    group = rng.permutation(np.repeat(rng.permutation(4)[:2], [1, rng.randint(205, 225)]))
    return {"y": group // 2, "s": group % 2}


@group_weights.mistake(
    "each group sums to 1",
    "The groups are balanced, but each totals 1. Scale the weights so that together they sum to n.",
)
def _(y: Array, s: Array) -> Array:
    return 1 / np.bincount(2 * y + s)[2 * y + s]


@group_weights.mistake(
    "each group sums to n",
    "The groups are balanced, but each totals n. They have to share n between them.",
)
def _(y: Array, s: Array) -> Array:
    return len(y) / np.bincount(2 * y + s)[2 * y + s]


@group_weights.mistake(
    "always four groups",
    "You share n among four groups even when some are empty, so the weights sum to less than n.",
)
def _(y: Array, s: Array) -> Array:
    return len(y) / (4 * np.bincount(2 * y + s)[2 * y + s])


@group_weights.mistake(
    "balances the classes",
    "You balanced the labels alone. That leaves the link between `y` and `s` in place: balance "
    "the pairs.",
)
def _(y: Array, s: Array) -> Array:
    return len(y) / (2 * np.bincount(y)[y])


@group_weights.mistake(
    "whole-number weights",
    "Your weights were cut down to whole numbers. `//` does that, and so does an array made in the "
    "likeness of `y`: it holds integers, and drops the fraction of whatever is stored in it.",
)
def _(y: Array, s: Array) -> Array:
    group = 2 * y + s
    weights = np.zeros_like(y)
    for g in np.unique(group):
        weights[group == g] = len(y) / (len(np.unique(group)) * np.sum(group == g))
    return weights


@task(points=3, atol=0.02)
def three_models(X: Array, y: Array, weights: Array, X_test: Array) -> dict[str, Array]:
    """Return P(y = 1) for X_test under the keys "core", "both" and "reweighted"."""
    core = LogisticRegression().fit(X[:, :1], y)
    both = LogisticRegression().fit(X, y)
    reweighted = LogisticRegression().fit(X, y, sample_weight=weights)
    return {
        "core": core.predict_proba(X_test[:, :1])[:, 1],
        "both": both.predict_proba(X_test)[:, 1],
        "reweighted": reweighted.predict_proba(X_test)[:, 1],
    }


@three_models.drawn("three columns, a rare class and very uneven weights")
def _(rng: RandomState) -> Arguments:
    y = (rng.rand(2000) < 0.2).astype(int)
    s = np.where(rng.rand(2000) < np.where(y, 0.97, 0.8), y, 1 - y)
    s[np.flatnonzero(y)[:3]] = 0  # so that the rarest group is never empty
    X = rng.normal(np.column_stack([y, s, s]) - 0.5, [0.8, 1, 0.6])
    weights = 20_000 / np.bincount(2 * y + s)[2 * y + s]
    X_test = np.column_stack([rng.uniform(-1.5, 1.5, (4, 2)), [1, -1, 1, -1]]).round(1)
    return {"X": X, "y": y, "weights": weights, "X_test": X_test}


@three_models.drawn("one shortcut, and columns in the hundreds")
def _(rng: RandomState) -> Arguments:
    agrees = rng.rand(1000) < rng.uniform(0.8, 0.88)
    half = 200 * np.column_stack([rng.normal(0.5, 0.8, 1000), rng.normal(agrees - 0.5, 0.5)])
    # With mirrored classes the intercept is 0. On such columns any other is slow to fit.
    X, y = np.vstack([half, -half]), np.repeat([1, 0], 1000)
    weights = np.tile(500 / np.bincount(agrees)[agrees * 1], 2)
    X_test = np.array([[300, -200], [-200, 300], [200, 200], [0, -300]]) + rng.randint(50, size=2)
    return {"X": X, "y": y, "weights": weights, "X_test": X_test * 1.0}


@three_models.mistake(
    "returns labels", "These are predicted labels. The task asks for the probability of y = 1."
)
def _(X: Array, y: Array, weights: Array, X_test: Array) -> dict[str, Array]:
    return {
        "core": LogisticRegression().fit(X[:, :1], y).predict(X_test[:, :1]),
        "both": LogisticRegression().fit(X, y).predict(X_test),
        "reweighted": LogisticRegression().fit(X, y, weights).predict(X_test),
    }


@three_models.mistake(
    "probability of class 0",
    "These are the probabilities of y = 0. The columns of `predict_proba` follow the classes in "
    "ascending order.",
)
def _(X: Array, y: Array, weights: Array, X_test: Array) -> dict[str, Array]:
    return {
        "core": LogisticRegression().fit(X[:, :1], y).predict_proba(X_test[:, :1])[:, 0],
        "both": LogisticRegression().fit(X, y).predict_proba(X_test)[:, 0],
        "reweighted": LogisticRegression().fit(X, y, weights).predict_proba(X_test)[:, 0],
    }


@three_models.mistake(
    "weights not used",
    'Your "reweighted" model is the same as "both". The weights never reach the fit.',
)
def _(X: Array, y: Array, weights: Array, X_test: Array) -> dict[str, Array]:
    core = LogisticRegression().fit(X[:, :1], y).predict_proba(X_test[:, :1])[:, 1]
    both = LogisticRegression().fit(X, y).predict_proba(X_test)[:, 1]
    return {"core": core, "both": both, "reweighted": both}


@three_models.mistake(
    "weights scale the features",
    "You multiplied the features by the weights, which moves the points. A weight says how much a "
    "row counts in the loss.",
)
def _(X: Array, y: Array, weights: Array, X_test: Array) -> dict[str, Array]:
    scaled = X * weights[:, None]
    return {
        "core": LogisticRegression().fit(X[:, :1], y).predict_proba(X_test[:, :1])[:, 1],
        "both": LogisticRegression().fit(X, y).predict_proba(X_test)[:, 1],
        "reweighted": LogisticRegression().fit(scaled, y).predict_proba(X_test)[:, 1],
    }


@three_models.mistake(
    "only two columns", "You use only the first two columns. `X` can have more, and all count."
)
def _(X: Array, y: Array, weights: Array, X_test: Array) -> dict[str, Array]:
    X, X_test = X[:, :2], X_test[:, :2]
    return {
        "core": LogisticRegression().fit(X[:, :1], y).predict_proba(X_test[:, :1])[:, 1],
        "both": LogisticRegression().fit(X, y).predict_proba(X_test)[:, 1],
        "reweighted": LogisticRegression().fit(X, y, weights).predict_proba(X_test)[:, 1],
    }


@three_models.mistake(
    "one model fitted twice",
    'Your "both" model is the reweighted one. If the two share an estimator, the second `fit` '
    "overwrites the first.",
)
def _(X: Array, y: Array, weights: Array, X_test: Array) -> dict[str, Array]:
    model = LogisticRegression()
    core = model.fit(X[:, :1], y).predict_proba(X_test[:, :1])[:, 1]
    both = model.fit(X, y)
    reweighted = model.fit(X, y, sample_weight=weights)
    return {
        "core": core,
        "both": both.predict_proba(X_test)[:, 1],
        "reweighted": reweighted.predict_proba(X_test)[:, 1],
    }


@task(points=3)
def accuracy_at(group_acc: Array, rho: float) -> float:
    """Return the overall accuracy where y is a fair coin and P(s = y) = (1 + rho) / 2."""
    agree, differ = (1 + rho) / 2, (1 - rho) / 2
    shares = np.array([[agree, differ], [differ, agree]]) / 2
    return np.sum(shares * group_acc)


def _shortcut_table(rng: RandomState) -> Array:
    """Four different accuracies, with the higher two where s = y."""
    ranked = np.sort(distinct_tenths(rng, 4))
    low, high = rng.permutation(ranked[:2]), rng.permutation(ranked[2:])
    return np.array([[high[0], low[0]], [low[1], high[1]]])


@accuracy_at.case("a positive rho")
def _(rng: RandomState, large: bool) -> Arguments:
    return {"group_acc": _shortcut_table(rng), "rho": tenths(rng, 0.2, 0.9)}


@accuracy_at.case("a negative rho")
def _(rng: RandomState, large: bool) -> Arguments:
    return {"group_acc": _shortcut_table(rng), "rho": tenths(rng, -0.9, -0.2)}


@accuracy_at.case("rho is -1, 0 or 1")
def _(rng: RandomState, large: bool) -> Arguments:
    table = distinct_tenths(rng, 4).reshape(2, 2)
    return {"group_acc": table, "rho": rng.choice([-1, 1]) if large else 0}


@accuracy_at.case("accuracies near 0 and 1, and rho near -1 or 1")
def _(rng: RandomState, large: bool) -> Arguments:
    least, low, _, highest = extreme_chances(rng, 4)
    strength = extreme_chances(rng, 2)[-1]
    table = np.array([[highest, least], [low, 1 - low]])
    return {"group_acc": table, "rho": -strength if large else strength}


@accuracy_at.mistake(
    "rho as a probability",
    "You used `rho` as the probability that s equals y. It is a correlation, from −1 to 1, and "
    "at 0 the two agree half the time.",
)
def _(group_acc: Array, rho: float) -> float:
    return np.sum(np.array([[rho, 1 - rho], [1 - rho, rho]]) / 2 * group_acc)


@accuracy_at.mistake(
    "shares sum to 2",
    "Your result is twice too large: the four groups' shares add up to 2. Each label makes up only "
    "half of the rows.",
)
def _(group_acc: Array, rho: float) -> float:
    agree, differ = (1 + rho) / 2, (1 - rho) / 2
    return np.sum(np.array([[agree, differ], [differ, agree]]) * group_acc)


@accuracy_at.mistake(
    "agreement reversed",
    "You gave the larger share to the wrong groups. A positive `rho` makes s = y common.",
)
def _(group_acc: Array, rho: float) -> float:
    return np.sum(np.array([[1 - rho, 1 + rho], [1 + rho, 1 - rho]]) / 4 * group_acc)


@accuracy_at.mistake(
    "rho sets the share of s = 1",
    "You let `rho` set how often s is 1. It sets how often s equals y, and those groups lie on the "
    "diagonal of the table.",
)
def _(group_acc: Array, rho: float) -> float:
    return np.mean(group_acc @ [(1 - rho) / 2, (1 + rho) / 2])
