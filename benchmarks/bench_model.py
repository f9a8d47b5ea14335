"""Saved models on fresh samples: rejects, confidence, and knowing a training sample."""

import numpy as np
import pandas as pd

import msnb
from benchmarks import public
from msnb.audit import Model, method


def rounded(X, digits=3):
    step = 10.0 ** (np.floor(np.log10(np.abs(X) + 1e-30)) - digits + 1)
    return np.round(X / step) * step


def trial(data, seed):
    """Train on two thirds of the subjects, and answer for the rest."""
    parts = data.partition(2 / 3, seed)
    train, fresh = parts.training(), parts.take(~parts.is_training)
    model = Model.fit(train, method(train).fit(train.X, train.y), None, "supported")
    answers, seen = model.examine(fresh)
    again = model.examine(train.replace(X=rounded(train.X)))[1].values[:1]
    planted = model.fingerprints.recognises(np.vstack([again, seen.values]))
    by_class = answers.assign(
        confidence=answers.filter(like="p(").max(axis=1), right=answers["class"] == fresh.y
    ).groupby(fresh.y)
    return {
        "Distance rejects": (answers["reject"] == "distance").mean(),
        "Empty rejects": (answers["reject"] == "empty").mean(),
        "Confidence": by_class["confidence"].mean().mean(),
        "Accuracy": by_class["right"].mean().mean(),
        "A rounded training sample is known": planted[0],
        "Held-out sets with a match": model.fingerprints.recognises(seen.values).any(),
    }


def simulated(n, p, effect, seed):
    scores = np.random.default_rng(seed).standard_normal((n, p))
    scores[1::2, :8] += effect
    return msnb.Dataset(np.exp(8 + scores / 2), np.arange(n) % 2, simulated=True)


def groups():
    yield "Public studies", [d for d in public.studies() if d.class_table()["samples"].min() >= 6]
    for n in (18, 90):
        yield f"Simulated, {n} x 300", [simulated(n, 300, 1.2, seed) for seed in range(30)]
    yield "Simulated noise, 60 x 300", [simulated(60, 300, 0, seed) for seed in range(30)]
    sizes = {"control": 30, "cancer": 30}
    spectra = [msnb.datasets.simulate_spectra(sizes, 600, random_state=s).data for s in range(12)]
    yield "Simulated mass spectra, 60 x 600", spectra


def run():
    for name, studies in groups():
        means = pd.DataFrame([trial(data, seed) for seed, data in enumerate(studies)]).mean()
        cells = {measure: f"{value:.1%}" for measure, value in means.items()}
        yield {"Studies": f"{name} ({len(studies)})", **cells}
