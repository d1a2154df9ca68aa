"""A task that fits a model accepts any sound way to fit it, and no way that gives another model."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from tests.test_fairness import SEEDS, TASKS, hidden, judge, pasted

WEIGHTED = ["three_models", "reweighted_repay_model"]
MODELS = [*WEIGHTED, "accuracy_drop", "repay_model"]


def fitter(scaled=False, weigh=np.asarray, **options):
    """What stands in for `LogisticRegression` in the reference answer."""

    class Model:
        def fit(self, X, y, sample_weight=None):
            self.scale = StandardScaler(with_mean=scaled, with_std=scaled).fit(X).transform
            weights = None if sample_weight is None else weigh(sample_weight)
            self.model = LogisticRegression(**options).fit(self.scale(X), y, weights)
            return self

        def predict_proba(self, X):
            return self.model.predict_proba(self.scale(X))

        def score(self, X, y):
            return self.model.score(self.scale(X), y)

    return Model


SOUND = {
    "another solver": fitter(solver="newton-cholesky"),
    "a penalised intercept": fitter(solver="liblinear"),
    "no penalty": fitter(C=1e9),
    "scaled columns and weights": fitter(scaled=True, weigh=lambda w: w / w.mean()),
}
UNSOUND = {
    "no intercept": fitter(fit_intercept=False),
    "balanced classes": fitter(class_weight="balanced"),
    "a heavy penalty": fitter(C=0.001),
}
UNSOUND_WEIGHTS = {
    "capped at 500": fitter(weigh=lambda w: np.minimum(w, 500)),
    "square roots": fitter(weigh=np.sqrt),
    "whole numbers": fitter(weigh=np.floor),
}


def passes(name, model, seeds):
    namespace = pasted(name, TASKS[name].reference)
    namespace["LogisticRegression"] = model
    marker = judge(name, namespace)
    return {marker.hidden(name, hidden(name, seed)).passed for seed in seeds}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("seeds", SEEDS)
def test_only_sound_ways_to_fit_pass(name, seeds):
    unsound = UNSOUND | (UNSOUND_WEIGHTS if name in WEIGHTED else {})
    found = {way: passes(name, model, seeds) for way, model in (SOUND | unsound).items()}
    assert found == {way: {way in SOUND} for way in found}
