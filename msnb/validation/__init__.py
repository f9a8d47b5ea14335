"""Is the error real? Comparison, chance, learning curves, surrogates and doubtful labels."""

from typing import TYPE_CHECKING

from msnb._lazy import lazy_names
from msnb._resampling import run_splits

__all__ = [
    "SURROGATES", "Comparison", "LabelDoubts", "LearningCurve", "PermutationTest", "Regression",
    "SplitScores", "WithSurrogates", "chance_p_value", "check_surrogates", "compare_classifiers",
    "doubtful_labels", "learning_curve", "make_surrogates", "permutation_test", "regress",
    "run_splits",
]  # fmt: skip

if TYPE_CHECKING:
    from msnb.validation._chance import PermutationTest, chance_p_value, permutation_test
    from msnb.validation._comparison import Comparison
    from msnb.validation._estimation import compare_classifiers
    from msnb.validation._held_out import (
        HeldOut as HeldOut,
        SplitScores,
        positive_codes as positive_codes,
    )
    from msnb.validation._intervals import (
        auc_interval as auc_interval,
        difference_p_value as difference_p_value,
        mean_interval as mean_interval,
        share_interval as share_interval,
    )
    from msnb.validation._labels import LabelDoubts, doubtful_labels, doubts_from as doubts_from
    from msnb.validation._learning import learning_curve
    from msnb.validation._power_law import LearningCurve
    from msnb.validation._regression import Regression, regress
    from msnb.validation._surrogates import (
        SURROGATES,
        WithSurrogates,
        check_surrogates,
        make_surrogates,
    )
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "_chance": ["PermutationTest", "chance_p_value", "permutation_test"],
            "_comparison": ["Comparison"],
            "_estimation": ["compare_classifiers"],
            "_held_out": ["HeldOut", "SplitScores", "positive_codes"],
            "_intervals": ["auc_interval", "difference_p_value", "mean_interval", "share_interval"],
            "_labels": ["LabelDoubts", "doubtful_labels", "doubts_from"],
            "_learning": ["learning_curve"],
            "_power_law": ["LearningCurve"],
            "_regression": ["Regression", "regress"],
            "_surrogates": ["SURROGATES", "WithSurrogates", "check_surrogates", "make_surrogates"],
        },
    )
