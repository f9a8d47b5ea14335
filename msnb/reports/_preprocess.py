"""The pipelines that a notebook's `preprocess` parameter can name."""

from sklearn.base import BaseEstimator

from msnb._dataset import Dataset
from msnb._errors import check_choice
from msnb.preprocessing import Log, wu_pipeline


def preprocessing_named(name: str, data: Dataset) -> BaseEstimator | None:
    """The pipeline that a notebook's `preprocess` parameter stands for.

    Parameters
    ----------
    name : {"none", "log", "wu", "wu-points"}
        "wu" is `wu_pipeline`, which ends in peaks; "wu-points" keeps every point instead.
    data : Dataset
        The study, for its axis.

    Returns
    -------
    estimator or None
        Unfitted, to give to an analysis as `preprocess`.
    """
    check_choice("preprocess", name, ("none", "log", "wu", "wu-points"))
    if name == "none":
        return None
    if name == "log":
        return Log()
    return wu_pipeline(data.axis, peaks=name == "wu")
