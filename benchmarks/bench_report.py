"""The wait for the report's numbers, and whether a panel's quoted error holds on fresh samples."""

import numpy as np

import msnb
from benchmarks.harness import Figure, seconds
from msnb.audit import audit

SHAPES = {
    "60 x 300": ((30, 30), 300),
    "20,000 x 60": ((10_000, 10_000), 60),
    "250 x 15,000": ((160, 90), 15_000),
    "120 x 2,000, 8 classes": ((15,) * 8, 2000),
}


def study(sizes, n_features, effect=1.2, seed=0):
    """Simulated intensities in which each class but the first has five markers."""
    codes = np.arange(len(sizes)).repeat(sizes)
    logs = np.random.default_rng(seed).standard_normal((len(codes), n_features))
    for code in range(1, len(sizes)):
        logs[codes == code, 5 * code - 5 : 5 * code] += effect
    return msnb.Dataset(100 * np.exp(logs / 2), codes, simulated=True)


def wait(name, data):
    report = audit(data, n_permutations=99, panel="auto")
    report.fixed()  # the verdict waits for the estimate in any case
    took = seconds(lambda: (report.performance, report.markers, report.panel), 1, warm_up=False)
    limit = 0.6 if name == "60 x 300" else None
    return Figure(f"Performance, markers and an automatic panel, {name}", took, "s", limit)


def honesty(effect, n_studies=20):
    fresh = study((500, 500), 300, effect, seed=n_studies)
    rows = []
    for seed in range(n_studies):
        report = audit(study((30, 30), 300, effect, seed), n_permutations=99, panel="auto")
        panel = report.panel
        answers = panel.rule.probabilities(fresh.X[:, panel.rule.columns]).argmax(axis=1)
        n_stable = report.markers["stable"].sum()
        rows.append([panel.estimate["balanced_error"], np.mean(answers != fresh.y), n_stable])
    quoted, found, n_stable = np.mean(rows, axis=0)
    return {
        "Simulated, 60 x 300": f"Five markers of {effect} SD" if effect else "Noise",
        "Panel's quoted error": f"{quoted:.1%}",
        "On fresh samples": f"{found:.1%}",
        "Stable markers a study": f"{n_stable:.2f}",
    }


def run():
    for effect in (0, 1.2):
        yield honesty(effect)
    for name, shape in SHAPES.items():
        yield wait(name, study(*shape))
