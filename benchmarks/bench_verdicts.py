"""How often the verdict is right: on simulated designs, read from CSV, and on public studies."""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import msnb
from benchmarks import fresh_designs, odd_designs, public
from msnb.audit import audit
from msnb.datasets import DESIGNS, Design, simulate_design

N_SEEDS = 20
VERDICTS = ("supported", "partial", "suspect", "no-evidence")


def from_file(make, seed):
    data = make(np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.csv")
        Design(data, "").to_csv(path)
        return msnb.read(path, label="Group", kind=data.kind)


def simulated(name, rng):
    return simulate_design(name, random_state=rng).data


def random_labels(seed):
    """Thirty men of `prostate-evms`, whose two spectra each are not declared."""
    study = msnb.datasets.load("prostate-evms")
    men = np.random.default_rng(seed).choice(326, 30, replace=False)
    rows = (2 * men[:, None] + [0, 1]).ravel()
    return msnb.Dataset(study.X[rows], np.repeat(["a", "b"], 30), study.features, kind="table")


def verdict(load, argument):
    return audit(load(argument), n_jobs=1).verdict


def verdicts(load, arguments):
    return Parallel(-1)(delayed(verdict)(load, argument) for argument in arguments)


def row(name, truth, found):
    counts = Counter(found)
    return {"Studies": name, "Truth": truth} | {each: str(counts[each]) for each in VERDICTS}


def after_its_own_advice(data):
    """`csf-alzheimer` is judged without the assays that its audit asks about."""
    if data.name != "csf-alzheimer":
        return data
    return data.without(
        [column for column in data.covariates if "tau" in column or "Abeta" in column]
    )


def run():
    by_truth = {}
    for name, truth in DESIGNS.items():
        found = verdicts(partial(from_file, partial(simulated, name)), range(N_SEEDS))
        by_truth.setdefault(truth, []).extend(found)
        yield row(name, truth, found)
    for truth in ("flawed", "real"):
        yield row("All of those", truth, by_truth[truth])
    for title, module in [("Odd", odd_designs), ("Fresh", fresh_designs)]:
        for make in module.FLAWED + module.REAL:
            found = verdicts(partial(from_file, make), range(N_SEEDS))
            yield row(
                f"{title}: {make.__name__}", "real" if make in module.REAL else "flawed", found
            )
    yield row("`prostate-evms`, random labels", "flawed", verdicts(random_labels, range(100)))
    studies = list(public.studies())
    found = verdicts(after_its_own_advice, studies)
    yield row("Public studies", "real", found)
    for data, own in zip(studies, found, strict=True):
        if own not in ("supported", "partial"):
            yield row(data.name, "real", [own])
