"""The reading options that make sense for a study that is already understood."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, listing
from msnb._roles import COVARIATE, MEASUREMENT, TECHNICAL, Role, words

OPTIONS = ("batch", "covariates", "measurements", "drop", "positive", "kind")


def with_options(
    data: Dataset,
    *,
    batch: str | None = None,
    covariates: Sequence[str] = (),
    measurements: Sequence[str] = (),
    drop: Sequence[str] = (),
    positive: str | None = None,
    kind: str | None = None,
) -> Dataset:
    """Apply the options as `msnb.read` would."""
    if batch:
        data = _declare(data, batch, TECHNICAL)
    for column in _as_list(covariates):
        data = _declare(data, column, COVARIATE)
    for column in _as_list(measurements):
        data = _declare(data, column, MEASUREMENT)
    if drop:
        data = data.without(_as_list(drop))
    if kind:
        data = data.replace(kind=kind)
    return data.with_positive(positive) if positive else data


def _as_list(columns: Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)


def _declare(data: Dataset, column: str, role: str) -> Dataset:
    """Give a column its role, which may move it into the features or out of them."""
    headings = [*data.covariates, *data.features]
    heading = next((each for each in headings if words(each) == words(column)), None)
    if heading is None:
        there = f" Beside its features it has {listing(data.covariates, 20)}."
        raise InputError(
            f"'{data.name}' has no column '{column}'.{there if data.covariates.size else ''}"
        )
    roles = {name: Role(**row) for name, row in data.roles.to_dict("index").items()}
    roles[heading] = Role(role, declared=True)
    if (role == MEASUREMENT) != (heading in data.features):
        set_aside = data.set_aside and _move(data.set_aside, heading)
        data = _move(data, heading).replace(set_aside=set_aside)
    return data.replace(roles=roles)


def _move(data: Dataset, heading: str) -> Dataset:
    """Make a feature a covariate, or a covariate a feature."""
    if data.kind != "table":
        raise InputError(f"'{data.name}' holds spectra, whose features are their points alone.")
    features = pd.DataFrame(data.X, data.samples.index, data.features)
    samples = data.samples.copy()
    if heading in features:
        samples[heading] = features.pop(heading)
    elif np.issubdtype(samples[heading].to_numpy().dtype, np.number):
        features[heading] = samples.pop(heading)
    else:
        raise InputError(f"'{heading}' holds text, so it cannot be a measurement.")
    return data.replace(X=features.to_numpy(), features=features.columns, samples=samples)
