"""Decide how to fit the corrections, and stop as soon as it is clear that they will not help."""

from ._corrections import Corrections
from ._independent import fit_independent
from ._problem import Problem
from ._ranking import train_corrections
from ._ridge_trial import RidgeTrial, correct_prediction, correct_transform

# With fewer distinct pairs, a trial would hold out under ten, and could not tell a gain from luck.
_MIN_TRIAL_PAIRS = 60
# On held-out words, ranking corrections of a max-margin map gained nothing with 17 pairs for each
# dimension, and over a point with 49.
_MIN_RANKING_PAIRS_PER_DIMENSION = 25
# A max-margin map on words gained nothing from ridge corrections. If they add this much reciprocal
# rank, the data is far from linear, and they go further than the small steps of the ranking loss.
_DECISIVE_GAIN = 0.02


def choose_corrections(
    problem: Problem, loss: str, shrinkage: float | None, n_rounds: int
) -> tuple[Corrections | None, Corrections | None]:
    """The corrections of ``transform`` and of ``predict``. None stands for the global map.

    With ``shrinkage=None``, held-out pairs decide. ``loss="auto"`` is for a max-margin base.
    """
    if not problem.members or (shrinkage is None and problem.n_pairs < _MIN_TRIAL_PAIRS):
        return None, None
    trial = RidgeTrial(problem, refit=loss == "squared")
    source: Corrections | None
    if shrinkage is None:
        source = _by_trial(problem, trial, loss, n_rounds)
    elif shrinkage == 0:
        source = fit_independent(problem)
    elif loss == "squared":
        return correct_transform(problem, shrinkage), correct_prediction(problem, shrinkage)
    else:
        source = train_corrections(problem, shrinkage, n_rounds)
    if source is None or (chosen := trial.for_prediction()) is None:
        return source, None
    return source, correct_prediction(problem, chosen)


def _by_trial(problem: Problem, trial: RidgeTrial, loss: str, n_rounds: int) -> Corrections | None:
    if loss == "ranking":
        return train_corrections(problem, None, n_rounds)
    ridge = trial.for_transform()
    is_decisive = ridge is not None and ridge.gain >= _DECISIVE_GAIN
    is_large = problem.n_pairs >= _MIN_RANKING_PAIRS_PER_DIMENSION * problem.inputs.shape[1]
    if loss == "auto" and is_large and not is_decisive:
        trained = train_corrections(problem, None, n_rounds)
        if trained is not None:
            return trained
    # A max-margin map was trained for its ranks, so closer targets alone are no reason to move it.
    if ridge is None or (loss == "auto" and ridge.gain <= 0):
        return None
    return correct_transform(problem, ridge.shrinkage)
