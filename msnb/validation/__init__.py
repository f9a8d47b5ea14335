"""Is the error real? Comparison, chance, learning curves, surrogates and doubtful labels."""

from msnb.validation._chance import PermutationTest, chance_p_value, permutation_test
from msnb.validation._compare import compare_classifiers
from msnb.validation._comparison import Comparison
from msnb.validation._learning import LearningCurve, learning_curve

__all__ = [
    "Comparison", "LearningCurve", "PermutationTest", "chance_p_value", "compare_classifiers",
    "learning_curve", "permutation_test",
]  # fmt: skip
