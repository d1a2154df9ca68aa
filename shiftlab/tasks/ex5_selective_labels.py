"""Exercise 5: learning from loans whose outcome is seen only if they were approved."""

import numpy as np
from numpy.random import RandomState
from sklearn.linear_model import LogisticRegression

from grader.author.task import Arguments, task
from shiftlab.inputs import Array
from shiftlab.tasks.draw import Number, extreme_chances, rows, tenths, zeros_and_ones


@task(points=2, atol=0.02)
def repay_model(X: Array, repaid: Array, approved: Array, X_new: Array) -> Array:
    """Return P(repay) for X_new, by logistic regression on the approved rows."""
    model = LogisticRegression().fit(X[approved], repaid[approved])
    return model.predict_proba(X_new)[:, 1]


@repay_model.drawn("three features, few defaults, and approval by something unrecorded")
def _(rng: RandomState) -> Arguments:
    X, hidden = rng.normal(size=(3500, 3)), rng.normal(size=3500)
    approved = X[:, 0] + hidden > -0.5
    merit = X @ [0.8, -0.8, 0.6] + hidden
    would_repay = merit + rng.logistic(size=3500) > rng.uniform(-2.5, -2)
    X_new = np.array([[-2, 1.5, 0], [1, 3, -1], [-1.5, -0.5, 2], [0, 0, 0]])
    X_new = X_new + rng.uniform(0, 0.3, 3).round(1)
    repaid = np.where(approved, would_repay, np.nan)
    return {"X": X, "repaid": repaid, "approved": approved, "X_new": X_new}


@repay_model.drawn("features in the hundreds")
def _(rng: RandomState) -> Arguments:
    X = rng.normal(size=(1500, 2)) * [400, 200]
    would_repay = X @ [0.002, -0.004] + rng.logistic(size=1500) > 0
    repaid = np.where(rng.rand(1500) < 0.75, would_repay, np.nan)
    # With mirrored rows the intercept is 0. On such columns any other is slow to fit.
    X, repaid = np.vstack([X, -X]), np.append(repaid, 1 - repaid)
    X_new = np.array([[-900, 300], [300, 600], [-600, -100], [600, 0]]) + rng.randint(50, size=2)
    return {"X": X, "repaid": repaid, "approved": ~np.isnan(repaid), "X_new": X_new * 1.0}


@repay_model.mistake(
    "rejected as defaults",
    "You count every rejected applicant as not repaying. Their outcome is unknown, so they cannot "
    "be in the fit.",
)
def _(X: Array, repaid: Array, approved: Array, X_new: Array) -> Array:
    return LogisticRegression().fit(X, np.nan_to_num(repaid)).predict_proba(X_new)[:, 1]


@repay_model.mistake(
    "rejected as repaid",
    "You count every rejected applicant as repaying, as happens when `nan` is turned into a "
    "boolean. Leave those rows out.",
)
def _(X: Array, repaid: Array, approved: Array, X_new: Array) -> Array:
    return LogisticRegression().fit(X, repaid.astype(bool)).predict_proba(X_new)[:, 1]


@repay_model.mistake(
    "returns labels", "These are predicted labels. The task asks for the probability of repaying."
)
def _(X: Array, repaid: Array, approved: Array, X_new: Array) -> Array:
    return LogisticRegression().fit(X[approved], repaid[approved]).predict(X_new)


@repay_model.mistake(
    "probability of default",
    "These are the probabilities of not repaying, which `predict_proba` puts in its first column.",
)
def _(X: Array, repaid: Array, approved: Array, X_new: Array) -> Array:
    return LogisticRegression().fit(X[approved], repaid[approved]).predict_proba(X_new)[:, 0]


@task(points=2)
def optimism(p_selected: Array, p_everyone: Array, approved: Array) -> float:
    """Return the mean of p_selected minus p_everyone among the rejected applicants."""
    return np.mean((p_selected - p_everyone)[~approved])


def _predictions(rng: RandomState, approved: Array, sign: int) -> Arguments:
    """The two models differ more on the rejected, and there in the direction of `sign`."""
    n = len(approved)
    gap = np.where(approved, tenths(rng, -0.1, 0.1, n), sign * tenths(rng, 0.2, 0.3, n))
    p_everyone = tenths(rng, 0.4, 0.6, n)
    return {"p_selected": p_everyone + gap, "p_everyone": p_everyone, "approved": approved}


@optimism.case("a model that is too hopeful")
def _(rng: RandomState, large: bool) -> Arguments:
    return _predictions(rng, zeros_and_ones(rng, rows(rng, large, 5)) == 1, 1)


@optimism.case("a model that is too gloomy")
def _(rng: RandomState, large: bool) -> Arguments:
    return _predictions(rng, zeros_and_ones(rng, rows(rng, large, 5)) == 1, -1)


@optimism.case("everyone rejected, with errors both ways")
def _(rng: RandomState, large: bool) -> Arguments:
    n = rows(rng, large)
    p_selected = rng.permutation(np.append(tenths(rng, 0.1, 0.9, n - 2), [0.1, 0.9]))
    approved = np.zeros(n, bool)
    return {"p_selected": p_selected, "p_everyone": tenths(rng, 0.2, 0.8, n), "approved": approved}


@optimism.case("probabilities near 0 and 1")
def _(rng: RandomState, large: bool) -> Arguments:
    n = rows(rng, large, 4)
    p_selected, p_everyone = extreme_chances(rng, n), extreme_chances(rng, n)
    return {"p_selected": p_selected, "p_everyone": p_everyone, "approved": np.arange(n) == 1}


@optimism.mistake(
    "averages over everyone", "You averaged over all applicants. Only the rejected count."
)
def _(p_selected: Array, p_everyone: Array, approved: Array) -> float:
    return np.mean(p_selected - p_everyone)


@optimism.mistake(
    "averages over the approved", "You averaged over the approved. It is the rejected who count."
)
def _(p_selected: Array, p_everyone: Array, approved: Array) -> float:
    return np.mean((p_selected - p_everyone)[approved])


@optimism.mistake(
    "divides by all applicants",
    "You summed over the rejected but divided by the number of all applicants.",
)
def _(p_selected: Array, p_everyone: Array, approved: Array) -> float:
    return np.mean((p_selected - p_everyone) * ~approved)


@optimism.mistake(
    "sign reversed", "The sign is reversed. Optimism is positive when `p_selected` is the higher."
)
def _(p_selected: Array, p_everyone: Array, approved: Array) -> float:
    return np.mean((p_everyone - p_selected)[~approved])


@optimism.mistake(
    "absolute differences",
    "You averaged the sizes of the differences. Keep their signs: a gloomy model has negative "
    "optimism.",
)
def _(p_selected: Array, p_everyone: Array, approved: Array) -> float:
    return np.mean(np.abs(p_selected - p_everyone)[~approved])


@task(points=3, atol=0.03)
def reweighted_repay_model(
    X: Array, repaid: Array, approved: Array, approval_prob: Array, X_new: Array
) -> Array:
    """Return P(repay) for X_new, with each approved row weighted by 1 / approval_prob."""
    weights = 1 / approval_prob[approved]
    model = LogisticRegression().fit(X[approved], repaid[approved], sample_weight=weights)
    return model.predict_proba(X_new)[:, 1]


@reweighted_repay_model.drawn("many approvals above a cut-off and few below, and few defaults")
def _(rng: RandomState) -> Arguments:
    X, hidden = rng.normal(size=(7000, 2)), rng.normal(size=7000)
    prob = np.where(X[:, 0] + 2 * hidden > -0.2, 0.55, rng.uniform(0.05, 0.08))
    approved = rng.rand(7000) < prob
    would_repay = X @ rng.uniform(0.5, 1, 2) + 1.5 * hidden + rng.logistic(size=7000) > -1
    X_new = np.array([[-1, -1], [1, -1], [0, 0], [1, 1]]) + rng.uniform(-0.4, 0.4, (4, 2)).round(1)
    repaid = np.where(approved, would_repay, np.nan)
    return {"X": X, "repaid": repaid, "approved": approved, "approval_prob": prob, "X_new": X_new}


@reweighted_repay_model.drawn("three features in the hundreds, and probabilities of any size")
def _(rng: RandomState) -> Arguments:
    X, hidden = rng.normal(size=(3000, 3)) * [400, 200, 300], rng.normal(size=3000)
    prob = 0.0005 + 0.9995 / (1 + np.exp(1 - 5 * hidden))
    approved = (rng.rand(3000) < prob) | (prob == prob.min())  # the least likely one was lucky
    would_repay = X @ [0.002, -0.003, 0.002] + 2 * hidden + rng.logistic(size=3000) > 0
    repaid = np.where(approved, would_repay, np.nan)
    # With mirrored rows the intercept is 0. On such columns any other is slow to fit.
    X, repaid, prob = np.vstack([X, -X]), np.append(repaid, 1 - repaid), np.tile(prob, 2)
    X_new = np.array([[-400, 0, 0], [600, 0, -300], [0, 400, 400], [0, -200, 0]])
    X_new, approved = X_new + rng.uniform(0, 50, 3).round(), np.tile(approved, 2)
    return {"X": X, "repaid": repaid, "approved": approved, "approval_prob": prob, "X_new": X_new}


@reweighted_repay_model.mistake(
    "weights not used", "This is the unweighted model. The weights never reach the fit."
)
def _(X: Array, repaid: Array, approved: Array, approval_prob: Array, X_new: Array) -> Array:
    return LogisticRegression().fit(X[approved], repaid[approved]).predict_proba(X_new)[:, 1]


@reweighted_repay_model.mistake(
    "weights not inverted",
    "You weighted by the approval probability, which adds to the bias. An unlikely approval "
    "stands for many similar applicants, so it must count for more.",
)
def _(X: Array, repaid: Array, approved: Array, approval_prob: Array, X_new: Array) -> Array:
    model = LogisticRegression().fit(X[approved], repaid[approved], approval_prob[approved])
    return model.predict_proba(X_new)[:, 1]


@reweighted_repay_model.mistake(
    "weights sum to 1",
    "You scaled the weights to sum to 1. scikit-learn then sees one row's worth of data, and its "
    "penalty flattens the model. Leave them unscaled.",
)
def _(X: Array, repaid: Array, approved: Array, approval_prob: Array, X_new: Array) -> Array:
    weights = 1 / approval_prob[approved]
    model = LogisticRegression().fit(X[approved], repaid[approved], weights / weights.sum())
    return model.predict_proba(X_new)[:, 1]


@reweighted_repay_model.mistake(
    "rejected as defaults",
    "You kept the rejected applicants and count them as not repaying. The weights let the approved "
    "rows stand in for them, so leave them out.",
)
def _(X: Array, repaid: Array, approved: Array, approval_prob: Array, X_new: Array) -> Array:
    model = LogisticRegression().fit(X, np.nan_to_num(repaid), 1 / approval_prob)
    return model.predict_proba(X_new)[:, 1]


@task(points=3)
def repay_rate_bounds(repaid: Array, approved: Array) -> tuple[Number, Number]:
    """Return the (lowest, highest) repayment rate over all applicants that the data allow."""
    seen_to_repay = np.sum(repaid[approved])
    unknown = np.sum(~approved)
    return seen_to_repay / len(approved), (seen_to_repay + unknown) / len(approved)


def _book(rng: RandomState, n_approved: int, n_rejected: int) -> Arguments:
    outcomes = zeros_and_ones(rng, n_approved) if n_approved else np.zeros(0)
    repaid = rng.permutation(np.append(outcomes, np.full(n_rejected, np.nan)))
    return {"repaid": repaid, "approved": ~np.isnan(repaid)}


repay_rate_bounds.case("some rejected")(
    lambda rng, large: _book(rng, rows(rng, large), rng.randint(1, 5) if large else 2)
)
repay_rate_bounds.case("everyone approved")(lambda rng, large: _book(rng, rows(rng, large), 0))
repay_rate_bounds.case("nobody approved")(lambda rng, large: _book(rng, 0, rows(rng, large)))


@repay_rate_bounds.drawn("thousands of applicants, of whom very few are approved")
def _(rng: RandomState) -> Arguments:
    approved = rng.rand(30_001) < 0.006
    return {"repaid": np.where(approved, rng.rand(30_001) < 0.9, np.nan), "approved": approved}


@repay_rate_bounds.drawn("thousands of applicants, of whom very few are rejected or repay")
def _(rng: RandomState) -> Arguments:
    approved = rng.rand(7001) < 0.997
    return {"repaid": np.where(approved, rng.rand(7001) < 0.003, np.nan), "approved": approved}


@repay_rate_bounds.mistake(
    "starts from the approved rate",
    "Your lower bound is the rate among the approved. The rejected could do worse, and both "
    "bounds are shares of all applicants.",
)
def _(repaid: Array, approved: Array) -> tuple[Number, Number]:
    return np.nanmean(repaid), (np.nansum(repaid) + np.sum(~approved)) / len(approved)


@repay_rate_bounds.mistake(
    "assumes the rejected are no better",
    "Your upper bound is the rate among the approved. That assumes that the rejected are no "
    "better, which the data cannot tell you.",
)
def _(repaid: Array, approved: Array) -> tuple[Number, Number]:
    return np.nansum(repaid) / len(approved), np.nanmean(repaid)


@repay_rate_bounds.mistake(
    "keeps nan", "The `nan` of the rejected gets into your sum. Even 0 times `nan` is `nan`."
)
def _(repaid: Array, approved: Array) -> tuple[Number, Number]:
    lowest = np.mean(repaid * approved)
    return lowest, lowest + np.mean(~approved)


@repay_rate_bounds.mistake(
    "nan when nobody is approved",
    "With nobody approved you take the mean of no rows. The data then rule nothing out, and the "
    "bounds should say so.",
)
def _(repaid: Array, approved: Array) -> tuple[Number, Number]:
    lowest = np.mean(repaid[approved]) * np.mean(approved)
    return lowest, lowest + np.mean(~approved)
