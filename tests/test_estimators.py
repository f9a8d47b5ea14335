"""What every estimator owes scikit-learn, and the subjects."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from msnb import Dataset, classifiers, preprocessing, rdp, selection, splits, strategy, validation

MODULES = classifiers, preprocessing, rdp, selection, strategy, validation
QUICK = {
    "Forest": {"n_trees": 20},
    "BootstrapLDA": {"n_rounds": 50},
    "RegionSelector": {"n_regions": 2, "population": 6, "n_generations": 2},
    "Fusion": {"estimators": ("lda", "shrinkage-lda"), "n_folds": 2},
    "PairClassifier": {"estimator": "lda"},
    "SubsetSelector": {"size": 1},
    "PeakFeatures": {"min_share": 0},  # the checks' rows are too short to hold a peak
}
ESTIMATORS = [
    getattr(module, name)(**QUICK.get(name, {}))
    for module in MODULES
    for name in module.__all__
    if hasattr(getattr(module, name), "fit") and name != "RowwiseStep"
]
# By estimator: the checks that it fails, and what it says when it refuses their data.
EXEMPT = {
    # Of two features it keeps one component, which cannot part the check's three clouds.
    "StabilisedLDA": (["check_classifiers_train"], ""),
    # Random rows are not spectra: some are all zeros, or point away from their median.
    "NormaliseArea": (["check_estimators_dtypes"], "are empty"),
    "NormaliseToMedian": (
        [
            "check_estimators_dtypes", "check_estimators_pickle", "check_pipeline_consistency",
            "check_transformer_data_not_an_array", "check_transformer_general",
            "check_transformer_preserve_dtypes",
        ],
        "no likeness to the median",
    ),
}  # fmt: skip


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_scikit_learn_conventions(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    exempt, refusal = EXEMPT.get(type(estimator).__name__, ((), ""))
    assert {name: error for name, error in failed.items() if name not in exempt} == {}
    assert all(refusal in f"{error} {error.__cause__}" for error in failed.values())


@pytest.mark.parametrize(
    "estimator",
    [
        classifiers.BootstrapLDA(20),
        classifiers.RegressionClassifier(fuzzy=True),
        classifiers.PLSDA(),
        classifiers.ElasticNet(),
        strategy.RejectClassifier(),
        strategy.Fusion(["lda", classifiers.BootstrapLDA(20)]),
        strategy.PairClassifier(classifiers.BootstrapLDA(20), weighted=True),
        strategy.strategy_pipeline(np.arange(6.0), 2, 20, max_error=0),
        validation.WithSurrogates(classifiers.BootstrapLDA(20)),
        make_pipeline(selection.SubsetSelector(), classifiers.BootstrapLDA(20)),
    ],
    ids=lambda each: type(each).__name__,
)
def test_subjects_reach_every_inner_split(estimator, shifted, monkeypatch):
    data = shifted(p=6, effect=0.5)
    triplicates = Dataset(data.X.repeat(3, axis=0), data.y.repeat(3))
    triplicates.samples["subject"] = np.arange(40).repeat(3)
    seen, original = [], splits.Subjects.__init__

    def spy(self, y, groups=None):
        original(self, y, groups)
        seen.append(np.bincount(self.of_row).min())

    monkeypatch.setattr(splits.Subjects, "__init__", spy)
    validation.compare_classifiers(triplicates, ["lda"], None, 2)
    outer = len(seen)
    validation.compare_classifiers(triplicates, [estimator], None, 2, n_jobs=2)
    assert len(seen) > 2 * outer
    assert min(seen) >= 3
