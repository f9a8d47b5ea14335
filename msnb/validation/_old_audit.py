"""What the audit's checks call, until they go through `compare_classifiers(splits=...)`."""

import numpy as np

from msnb.metrics import effective_subjects as effective_subjects, wilson as wilson
from msnb.splits import Split
from msnb.validation._held_out import HeldOut
from msnb.validation._procedure import Outcome, Procedure, prepare as prepare


def run_split(
    task: tuple[Split, int], X: np.ndarray, codes: np.ndarray, procedure: Procedure
) -> Outcome:
    return procedure.run(*task[0], task[1], X, codes)


def miss_rates(outcomes: list[Outcome], codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    held_out = HeldOut(outcomes, codes, None)
    return np.nan_to_num(held_out.miss_rates()), held_out.times_held_out
