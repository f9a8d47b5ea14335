"""Simulated studies whose right verdict is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from msnb._dataset import Dataset
from msnb._errors import InputError, check_choice
from msnb.datasets import _rival_designs as rivals, _signal_designs as signals
from msnb.datasets._catalogue import load
from msnb.datasets._cohort import Cohort
from msnb.splits import Seed

Maker = Callable[[Cohort, float], Dataset]


class _Recipe(NamedTuple):
    truth: str
    make: Maker
    n_rows: int = 0  # by default 60 to 80
    n_features: int = 300


def _beside_markers(make: Maker, size: float = 1.2) -> Maker:
    """The flaw as it comes, and markers of the given strength."""
    return lambda cohort, strength: make(cohort.with_markers(size * strength), 1)


def _on_leukemia(make: Maker) -> Maker:
    """Real arrays of one subtype, in place of the simulated noise."""

    def on_real_noise(cohort: Cohort, strength: float) -> Dataset:
        study = load("leukemia")
        logs = np.log(study.X[study.y == pd.Series(study.y).mode()[0]].clip(1))
        varied = np.flatnonzero(logs.std(axis=0) > 0.1)
        logs = cohort.rng.permutation(logs[:, cohort.rng.choice(varied, 300, replace=False)])
        cohort.scores = ((logs - logs.mean(axis=0)) / logs.std(axis=0))[: len(cohort)]
        return make(cohort, strength)

    return on_real_noise


_FLAWED: dict[str, Maker] = {
    "noise": rivals.nothing,
    "site": rivals.site,
    "date": rivals.date,
    "run-order": rivals.run_order,
    "age": rivals.age,
    "sex-70": partial(rivals.sex, share=0.7),
    "sex-80": partial(rivals.sex, share=0.8),
    "batch-70": partial(rivals.batch, share=0.7),
    "batch-80": partial(rivals.batch, share=0.8),
    "nested-batches": rivals.nested_batches,
    "cages": rivals.cages,
    "gaps-as-zeros": partial(rivals.gaps, written_as=0),
    "gaps-as-blanks": partial(rivals.gaps, written_as=np.nan),
    "dilution": rivals.dilution,
    "depth": rivals.depth,
    "fluorescence": signals.fluorescence,
    "duplicates": partial(rivals.replicates, count=2, noise=0.3),
    "loose-duplicates": partial(rivals.replicates, count=2, noise=1.5),
    "replicates": partial(rivals.replicates, count=3, noise=1),
    "replicates-with-row-id": partial(rivals.replicates, count=5, noise=0.3, row_id=True),
    "loose-replicates": partial(rivals.replicates, count=6, noise=1.5),
    "ten-replicates": partial(rivals.replicates, count=10, noise=0.5),
    "ten-loose-replicates": partial(rivals.replicates, count=10, noise=1.5, row_id=True),
    "preselected": rivals.preselected,
    "smote": rivals.smote,
    "combat": rivals.combat,
    "qc-rows": rivals.qc_rows,
}
_REAL: dict[str, Maker] = {
    "markers": partial(signals.markers, size=1, count=10),
    "opposite-subtypes": signals.opposite_subtypes,
    "spread": signals.spread,
    "presence": signals.presence,
    "counts": _beside_markers(partial(rivals.depth, apart=0), size=2),
    "proportions": signals.proportions,
    "pairs": signals.pairs,
    "maldi": signals.maldi,
    "raman": signals.raman,
    "nir": signals.nir,
    "markers-and-age": _beside_markers(partial(rivals.age, apart=8)),
    "markers-and-sex": _beside_markers(partial(rivals.sex, share=0.7)),
    "markers-and-dilution": _beside_markers(partial(rivals.dilution, apart=0.3)),
    "markers-and-plates": _beside_markers(partial(rivals.batch, share=0.65)),
    "markers-and-nested-batches": _beside_markers(rivals.nested_batches, size=2),
    "markers-and-replicates": _beside_markers(partial(rivals.replicates, count=2, noise=0.3), 1.5),
}
_RECIPES = {
    **{name: _Recipe("flawed", make) for name, make in _FLAWED.items()},
    "leukemia-noise": _Recipe("flawed", _on_leukemia(rivals.nothing), 72),
    "leukemia-batch-80": _Recipe("flawed", _on_leukemia(_FLAWED["batch-80"]), 72),
    "failed-validation": _Recipe("fails validation", signals.failed_validation, 90),
    "one-easy-class": _Recipe("partly real", signals.one_easy_class),
    **{name: _Recipe("real", make) for name, make in _REAL.items()},
    "marker-of-2": _Recipe("real", partial(signals.markers, size=2, count=1), 0, 1000),
    "marker-of-4": _Recipe("real", partial(signals.markers, size=4, count=1), 0, 1000),
    "faint-in-all": _Recipe("real", partial(signals.markers, size=0.15, count=1000), 0, 1000),
    "leukemia-markers": _Recipe("real", _on_leukemia(_REAL["markers"]), 72),
}
DESIGNS: dict[str, str] = {name: recipe.truth for name, recipe in _RECIPES.items()}


@dataclass(frozen=True)
class Design:
    """A simulated study, and the truth about it.

    Attributes
    ----------
    data : Dataset
        With the columns that a user's file would have.
    truth : {"flawed", "fails validation", "partly real", "real"}
        A flawed study has no biology in it.
    """

    data: Dataset
    truth: str

    def to_csv(self, path: str | Path) -> None:
        """Write the study as a user would: a row for each sample, with its class in `Group`.

        Parameters
        ----------
        path : str or Path
            A new file. Its first line says that it is simulated.
        """
        details = self.data.samples.rename_axis("Sample")
        values = pd.DataFrame(self.data.X, details.index, self.data.features)
        with Path(path).open("x", encoding="utf-8", newline="") as file:
            file.write("Simulated data\n")
            details.assign(Group=self.data.y).join(values).to_csv(file, float_format="%.7g")


def simulate_design(name: str, strength: float = 1, random_state: Seed = 0) -> Design:
    """Simulate a study with a known flaw, a known signal, or both.

    Most have 60 to 80 samples and 300 correlated log-normal features.

    Parameters
    ----------
    name : str
        One of `DESIGNS`, which gives the truth about each.
    strength : float
        Scales the signal of a real design, and the flaw of a flawed one. At 0 there is none.
    random_state : int or Generator
        The seed, which also varies the size and the headings.

    Returns
    -------
    Design

    Examples
    --------
    >>> design = simulate_design("age")
    >>> design.truth, design.data.covariates.shape[1]
    ('flawed', 1)
    """
    check_choice("design", name, DESIGNS)
    if not strength >= 0:
        raise InputError(f"The strength must be 0 or more, not {strength!r}.")
    recipe = _RECIPES[name]
    cohort = Cohort(np.random.default_rng(random_state), recipe.n_rows, recipe.n_features)
    return Design(recipe.make(cohort, strength).replace(name=name), recipe.truth)
