"""Is the error real? Comparison, chance, learning curves, surrogates and doubtful labels."""

from msnb.validation._chance import PermutationTest, chance_p_value, permutation_test
from msnb.validation._compare import compare_classifiers
from msnb.validation._comparison import Comparison
from msnb.validation._intervals import effective_subjects as effective_subjects, wilson as wilson
from msnb.validation._labels import (
    LabelDoubts,
    Regression,
    doubtful_labels,
    doubts_from as doubts_from,
    regress,
)
from msnb.validation._learning import LearningCurve, learning_curve
from msnb.validation._protocol import (
    Outcome as Outcome,
    miss_rates as miss_rates,
    prepare as prepare,
    run_split as run_split,
)
from msnb.validation._surrogates import (
    SURROGATES,
    WithSurrogates,
    check_surrogates,
    make_surrogates,
)

__all__ = [
    "SURROGATES", "Comparison", "LabelDoubts", "LearningCurve", "PermutationTest", "Regression",
    "WithSurrogates", "chance_p_value", "check_surrogates", "compare_classifiers",
    "doubtful_labels", "learning_curve", "make_surrogates", "permutation_test", "regress",
]  # fmt: skip
