"""Exercise 2: measuring a shift, and the repairs for covariate shift and label shift."""

import numpy as np
from numpy.random import RandomState
from sklearn.linear_model import LogisticRegression

from grader.author.task import Arguments, task
from shiftlab.inputs import Array
from shiftlab.tasks.draw import (
    distinct_tenths,
    distributions,
    extreme_chances,
    lopsided,
    rows,
    spread,
    table_rows,
)


@task(points=2, atol=0.015)
def accuracy_drop(
    X: Array, y: Array, X_old: Array, y_old: Array, X_new: Array, y_new: Array
) -> float:
    """Fit to X, y. Return the accuracy on the old test set minus that on the new one."""
    model = LogisticRegression().fit(X, y)
    return model.score(X_old, y_old) - model.score(X_new, y_new)


@accuracy_drop.drawn("the new data are easier, and neither test set is like the training set")
def _(rng: RandomState) -> Arguments:
    spread = np.repeat([1, rng.uniform(0.3, 0.4), 3], [2000, 1200, 800])
    cut = np.repeat([0, rng.uniform(0.4, 0.5), 0], [2000, 1200, 800])
    X = rng.normal(size=(4000, 2)) * spread[:, None]
    y = (X @ [1, -1] + rng.logistic(0, 0.4, 4000) > cut).astype(int)
    (X, X_old, X_new), (y, y_old, y_new) = np.split(X, [2000, 3200]), np.split(y, [2000, 3200])
    return {"X": X, "y": y, "X_old": X_old, "y_old": y_old, "X_new": X_new, "y_new": y_new}


@accuracy_drop.drawn("the new data are harder, with columns in the hundreds and unequal classes")
def _(rng: RandomState) -> Arguments:
    X = rng.normal(size=(6000, 2)) * [600, 300]
    cut = np.repeat([1.5, rng.uniform(-2, -1)], [4000, 2000])
    y = (X @ [0.004, -0.004] + rng.logistic(0, 0.4, 6000) > cut).astype(int)
    (X, X_old, X_new), (y, y_old, y_new) = np.split(X, [2000, 4000]), np.split(y, [2000, 4000])
    return {"X": X, "y": y, "X_old": X_old, "y_old": y_old, "X_new": X_new, "y_new": y_new}


@accuracy_drop.mistake(
    "sign reversed", "The sign is reversed. A drop is positive when the new data are harder."
)
def _(X: Array, y: Array, X_old: Array, y_old: Array, X_new: Array, y_new: Array) -> float:
    model = LogisticRegression().fit(X, y)
    return model.score(X_new, y_new) - model.score(X_old, y_old)


@accuracy_drop.mistake(
    "drop without its sign",
    "You return the size of the change. Keep its sign: the drop is negative when the new data are "
    "easier.",
)
def _(X: Array, y: Array, X_old: Array, y_old: Array, X_new: Array, y_new: Array) -> float:
    model = LogisticRegression().fit(X, y)
    return abs(model.score(X_old, y_old) - model.score(X_new, y_new))


@accuracy_drop.mistake(
    "fits the test sets",
    "You fitted a model to each test set. The question is how one model, fitted to `X` and `y`, "
    "fares on both.",
)
def _(X: Array, y: Array, X_old: Array, y_old: Array, X_new: Array, y_new: Array) -> float:
    old = LogisticRegression().fit(X_old, y_old).score(X_old, y_old)
    return old - LogisticRegression().fit(X_new, y_new).score(X_new, y_new)


@accuracy_drop.mistake(
    "trains on the old test set",
    "You fitted the model to `X_old`, which is a test set. The training set is `X` and `y`.",
)
def _(X: Array, y: Array, X_old: Array, y_old: Array, X_new: Array, y_new: Array) -> float:
    model = LogisticRegression().fit(X_old, y_old)
    return model.score(X_old, y_old) - model.score(X_new, y_new)


@accuracy_drop.mistake(
    "starts from training accuracy",
    "Your first accuracy is on the training rows. It should be on `X_old` and `y_old`.",
)
def _(X: Array, y: Array, X_old: Array, y_old: Array, X_new: Array, y_new: Array) -> float:
    model = LogisticRegression().fit(X, y)
    return model.score(X, y) - model.score(X_new, y_new)


@task(points=2)
def covariate_weights(p_new: Array, n_old: int, n_new: int) -> Array:
    """Return P'(x) / P(x) for each row, from a domain classifier's P(new | x)."""
    return p_new / (1 - p_new) * n_old / n_new


@covariate_weights.case("more old rows than new")
def _(rng: RandomState, large: bool) -> Arguments:
    p_new = rng.randint(1, 100, 8) / 100 if large else rng.permutation([0.2, 0.5, 0.6, 0.8])[:3]
    return {"p_new": p_new, "n_old": 100 * rng.randint(3, 10), "n_new": 200}


@covariate_weights.case("more new rows than old, and a probability of 0")
def _(rng: RandomState, large: bool) -> Arguments:
    p_new = rng.permutation(np.append(distinct_tenths(rng, 8 if large else 2), 0))
    return {"p_new": p_new, "n_old": 10 * rng.randint(3, 10), "n_new": 100}


@covariate_weights.case("probabilities near 0 and 1, and samples of very different sizes")
def _(rng: RandomState, large: bool) -> Arguments:
    few, many = rng.randint(200, 900), rng.randint(200_000, 900_000)
    n_old, n_new = (many, few) if large else (few, many)
    p_new = rng.permutation(extreme_chances(rng, rows(rng, large)))
    return {"p_new": p_new, "n_old": n_old, "n_new": n_new}


@covariate_weights.mistake(
    "ignores the sample sizes",
    "These are the classifier's odds. They also reflect how many rows of each kind it was trained "
    "on, which has to be undone.",
)
def _(p_new: Array, n_old: int, n_new: int) -> Array:
    return p_new / (1 - p_new)


@covariate_weights.mistake(
    "sample sizes upside down",
    "The sample sizes are the wrong way round. Few new rows make the odds too small, so the "
    "correction must then enlarge them.",
)
def _(p_new: Array, n_old: int, n_new: int) -> Array:
    return p_new / (1 - p_new) * n_new / n_old


@covariate_weights.mistake(
    "probability for odds",
    "You used P(new | x) itself. A ratio of two densities needs the odds of new against old.",
)
def _(p_new: Array, n_old: int, n_new: int) -> Array:
    return p_new * n_old / n_new


@covariate_weights.mistake(
    "normalised", "You rescaled the weights to a mean of 1. The task asks for the ratio as it is."
)
def _(p_new: Array, n_old: int, n_new: int) -> Array:
    odds = p_new / (1 - p_new)
    return odds / odds.mean()


@task(points=2)
def correct_label_shift(proba: Array, old_prior: Array, new_prior: Array) -> Array:
    """Return the n×k class probabilities under the new prior."""
    scaled = proba * new_prior / old_prior
    return scaled / scaled.sum(axis=1, keepdims=True)


def _shifted(rng: RandomState, n: int, k: int) -> Arguments:
    old_prior, new_prior = distributions(rng, 2, k)
    if np.array_equal(old_prior, new_prior):
        new_prior = np.roll(old_prior, 1)
    return {"proba": distributions(rng, n, k), "old_prior": old_prior, "new_prior": new_prior}


correct_label_shift.case("two classes")(lambda rng, large: _shifted(rng, rows(rng, large), 2))
correct_label_shift.case("more classes")(lambda rng, large: _shifted(rng, 2 + large, 3 + 2 * large))


@correct_label_shift.case("a class that vanishes")
def _(rng: RandomState, large: bool) -> Arguments:
    new_prior = rng.permutation(np.append(distributions(rng, 1, 2), 0))
    return _shifted(rng, 5 if large else 3, 3) | {"new_prior": new_prior}


@correct_label_shift.case("very rare classes")
def _(rng: RandomState, large: bool) -> Arguments:
    k = 2 + large
    old_prior, new_prior = lopsided(rng, 2, k)
    surer = old_prior**2 / np.sum(old_prior**2)  # of the class that used to be common
    proba = np.vstack([lopsided(rng, k, k), distributions(rng, 1, k), surer])
    return {"proba": proba, "old_prior": old_prior, "new_prior": new_prior}


@correct_label_shift.mistake(
    "not normalised", "The reweighting is right, but your rows no longer sum to 1."
)
def _(proba: Array, old_prior: Array, new_prior: Array) -> Array:
    return proba * new_prior / old_prior


@correct_label_shift.mistake(
    "priors swapped",
    "The priors are the wrong way round. A class that has become rarer must lose probability.",
)
def _(proba: Array, old_prior: Array, new_prior: Array) -> Array:
    scaled = proba * old_prior / new_prior
    return scaled / scaled.sum(axis=1, keepdims=True)


@correct_label_shift.mistake(
    "keeps the old prior",
    "You put the new prior in without taking the old one out. The probabilities already hold it.",
)
def _(proba: Array, old_prior: Array, new_prior: Array) -> Array:
    scaled = proba * new_prior
    return scaled / scaled.sum(axis=1, keepdims=True)


@correct_label_shift.mistake(
    "normalises the whole table",
    "Your whole table sums to 1. Each row is a distribution of its own and must sum to 1.",
)
def _(proba: Array, old_prior: Array, new_prior: Array) -> Array:
    scaled = proba * new_prior / old_prior
    return scaled / scaled.sum()


@correct_label_shift.mistake(
    "normalises the columns", "Your columns sum to 1. It is each row, over the classes, that must."
)
def _(proba: Array, old_prior: Array, new_prior: Array) -> Array:
    scaled = proba * new_prior / old_prior
    return scaled / scaled.sum(axis=0)


@task(points=3)
def estimate_prior(y_val: Array, pred_val: Array, pred_new: Array, n_classes: int) -> Array:
    """Return the BBSE estimate of the new prior, with no negative entry and a sum of 1."""
    classes = range(n_classes)
    confusion = [[np.mean(pred_val[y_val == j] == i) for j in classes] for i in classes]
    predicted = [np.mean(pred_new == i) for i in classes]
    prior = np.maximum(np.linalg.solve(confusion, predicted), 0)
    return prior / prior.sum()


def _confusions(rng: RandomState, k: int) -> Array:
    """Counts by [prediction, class]. The classes differ in size, and each has one error."""
    counts = np.diag(rng.choice(np.arange(2, 3 + k), k, replace=False))
    counts[(np.arange(k) + rng.randint(1, k, k)) % k, np.arange(k)] = 1
    return counts


def _validated(rng: RandomState, counts: Array, new_counts: Array) -> Arguments:
    pred_val, y_val = table_rows(rng, counts)
    (pred_new,) = table_rows(rng, new_counts)
    return {"y_val": y_val, "pred_val": pred_val, "pred_new": pred_new, "n_classes": len(counts)}


@estimate_prior.case("two classes")
def _(rng: RandomState, large: bool) -> Arguments:
    counts = _confusions(rng, 2)
    return _validated(rng, counts, counts @ rng.permutation([1, 4 if large else 2]))


@estimate_prior.case("more classes")
def _(rng: RandomState, large: bool) -> Arguments:
    counts = _confusions(rng, 3 + large)
    return _validated(rng, counts, counts @ rng.permutation([2, 1, 1, 1][: 3 + large]))


@estimate_prior.case("a class that is never predicted, so the solution is negative")
def _(rng: RandomState, large: bool) -> Arguments:
    counts = np.diag(rng.choice([2, 3, 4, 5], 3, replace=False)) + np.roll(
        np.eye(3, dtype=int), 1, 0
    )
    return _validated(rng, counts, np.append(rng.randint(3, 9, 2), 0))


@estimate_prior.drawn("thousands of rows, and rare classes")
def _(rng: RandomState) -> Arguments:
    y_val = rng.permutation(np.repeat([0, 1, 2], [5000, 700, 40]))
    pred_val = np.where(rng.rand(len(y_val)) < 0.002, rng.randint(3, size=len(y_val)), y_val)
    pred_val[np.flatnonzero(y_val == 1)[:50]] = 0  # so that the solution for class 1 exceeds 1
    pred_new = rng.choice(3, 7001, p=[0.006, 0.99, 0.004])
    return {"y_val": y_val, "pred_val": pred_val, "pred_new": pred_new, "n_classes": 3}


@estimate_prior.mistake(
    "counts the predictions",
    "These are the shares of the predictions on the new data. They still hold the classifier's "
    "errors, which the validation set lets you undo.",
)
def _(y_val: Array, pred_val: Array, pred_new: Array, n_classes: int) -> Array:
    return np.bincount(pred_new, minlength=n_classes) / len(pred_new)


@estimate_prior.mistake(
    "matrix transposed",
    "Your confusion matrix is transposed. Each equation is about one predicted class, so the "
    "predictions go in the rows. scikit-learn puts the true classes there.",
)
def _(y_val: Array, pred_val: Array, pred_new: Array, n_classes: int) -> Array:
    classes = range(n_classes)
    confusion = [[np.mean(pred_val[y_val == i] == j) for j in classes] for i in classes]
    prior = np.maximum(np.linalg.solve(confusion, [np.mean(pred_new == i) for i in classes]), 0)
    return prior / prior.sum()


@estimate_prior.mistake(
    "joint shares in the matrix",
    "Your matrix holds counts or shares of all validation rows, so you solved for the ratios of "
    "new prior to old. It needs each prediction's share within a true class.",
)
def _(y_val: Array, pred_val: Array, pred_new: Array, n_classes: int) -> Array:
    classes = range(n_classes)
    confusion = [[np.mean((pred_val == i) & (y_val == j)) for j in classes] for i in classes]
    prior = np.maximum(np.linalg.solve(confusion, [np.mean(pred_new == i) for i in classes]), 0)
    return prior / prior.sum()


@estimate_prior.mistake(
    "keeps negatives", "You solved the system, but a share came out negative and you kept it."
)
def _(y_val: Array, pred_val: Array, pred_new: Array, n_classes: int) -> Array:
    classes = range(n_classes)
    confusion = [[np.mean(pred_val[y_val == j] == i) for j in classes] for i in classes]
    return np.linalg.solve(confusion, [np.mean(pred_new == i) for i in classes])


@estimate_prior.mistake(
    "not normalised after clipping",
    "After the negative shares are set to 0, your prior sums to more than 1. Rescaling comes last.",
)
def _(y_val: Array, pred_val: Array, pred_new: Array, n_classes: int) -> Array:
    classes = range(n_classes)
    confusion = [[np.mean(pred_val[y_val == j] == i) for j in classes] for i in classes]
    return np.maximum(np.linalg.solve(confusion, [np.mean(pred_new == i) for i in classes]), 0)


@task(points=3)
def shifted_threshold(old_rate: float, new_rate: float) -> float:
    """Return the uncorrected P(y = 1 | x) at which the corrected probability is 0.5."""
    weight_1 = new_rate / old_rate
    weight_0 = (1 - new_rate) / (1 - old_rate)
    return weight_0 / (weight_0 + weight_1)


def _two_rates(rng: RandomState, large: bool) -> list[float]:
    """Different rates, the lower first. Neither is a half."""
    percents = np.setdiff1d(np.arange(1, 100) if large else np.arange(10, 100, 10), 50)
    return sorted(rng.choice(percents, 2, replace=False) / 100)


@shifted_threshold.case("the rate falls")
def _(rng: RandomState, large: bool) -> Arguments:
    low, high = _two_rates(rng, large)
    return {"old_rate": high, "new_rate": low}


@shifted_threshold.case("the rate rises")
def _(rng: RandomState, large: bool) -> Arguments:
    low, high = _two_rates(rng, large)
    return {"old_rate": low, "new_rate": high}


@shifted_threshold.case("the rate stays")
def _(rng: RandomState, large: bool) -> Arguments:
    rate = _two_rates(rng, large)[0]
    return {"old_rate": rate, "new_rate": rate}


@shifted_threshold.case("rates near 0 and 1")
def _(rng: RandomState, large: bool) -> Arguments:
    low, high = extreme_chances(rng, 2)
    return {"old_rate": low if large else high, "new_rate": high if large else low}


@shifted_threshold.case("a rare class stays rare, or a common one common")
def _(rng: RandomState, large: bool) -> Arguments:
    rare = spread(rng, 0.0002, 0.0009, 2)
    old_rate, new_rate = 1 - rare if large else rare
    return {"old_rate": old_rate, "new_rate": new_rate}


@shifted_threshold.mistake(
    "corrects 0.5",
    "This is what a score of 0.5 becomes. The task runs the other way: which score becomes 0.5? "
    "If y = 1 gets rarer, the threshold must rise.",
)
def _(old_rate: float, new_rate: float) -> float:
    weight_1, weight_0 = new_rate / old_rate, (1 - new_rate) / (1 - old_rate)
    return weight_1 / (weight_0 + weight_1)


@shifted_threshold.mistake(
    "assumes balanced training",
    "This holds only if the old rate was 0.5. With no shift, the threshold must stay at 0.5 "
    "whatever the rate.",
)
def _(old_rate: float, new_rate: float) -> float:
    return 1 - new_rate


@shifted_threshold.mistake(
    "reweights one class",
    "You reweighted y = 1 alone. The other class has a weight too, and the two are then rescaled "
    "to sum to 1.",
)
def _(old_rate: float, new_rate: float) -> float:
    return 0.5 * old_rate / new_rate


@shifted_threshold.mistake(
    "returns odds", "These are the odds at the threshold. Turn them into a probability."
)
def _(old_rate: float, new_rate: float) -> float:
    return old_rate / (1 - old_rate) * (1 - new_rate) / new_rate
