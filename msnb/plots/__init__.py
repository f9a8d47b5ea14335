"""Results drawn with matplotlib. Each function returns a Figure."""

from typing import TYPE_CHECKING

from msnb._lazy import lazy_names

__all__ = [
    "alpha_beta", "baselines", "best_markers", "best_of_each", "calibration", "chance_census",
    "class_colours", "class_means", "cohort_scores", "cohort_shifts", "confusion", "distances",
    "errors_by_method",
    "feature_frequency", "for_print", "learning_curve", "new_figure", "p_values", "panel_sizes",
    "peaks", "permutations", "plane", "plane_3d", "protocols", "reference_axis", "regression",
    "reject_curve", "repeatability", "rivals", "robust_classifier", "roc", "roc_curves", "scatter",
    "score_plot", "shuffles", "signal_test", "spectra", "suspects", "volcano",
]  # fmt: skip

if TYPE_CHECKING:
    from msnb.plots._chance import chance_census, p_values, permutations, shuffles
    from msnb.plots._cohort import cohort_scores, cohort_shifts
    from msnb.plots._errors import (
        best_of_each,
        confusion,
        errors_by_method,
        feature_frequency,
        learning_curve,
        protocols,
        reject_curve,
        roc,
    )
    from msnb.plots._markers import best_markers, volcano
    from msnb.plots._performance import calibration, panel_sizes, roc_curves
    from msnb.plots._plane import (
        PlaneView as PlaneView,
        alpha_beta,
        plane,
        plane_3d,
        reference_axis,
    )
    from msnb.plots._print import for_print
    from msnb.plots._samples import distances, regression, robust_classifier, scatter, suspects
    from msnb.plots._spectra import baselines, class_means, peaks, spectra
    from msnb.plots._study import repeatability, rivals, score_plot, signal_test
    from msnb.plots._style import ACCENT as ACCENT, as_png as as_png, class_colours, new_figure
else:
    # The process that only saves a command's figures needs none of the analyses.
    _NAMES_BY_MODULE = {
        "_chance": ["chance_census", "p_values", "permutations", "shuffles"],
        "_cohort": ["cohort_scores", "cohort_shifts"],
        "_errors": [
            "best_of_each",
            "confusion",
            "errors_by_method",
            "feature_frequency",
            "learning_curve",
            "protocols",
            "reject_curve",
            "roc",
        ],
        "_markers": ["best_markers", "volcano"],
        "_performance": ["calibration", "panel_sizes", "roc_curves"],
        "_plane": ["PlaneView", "alpha_beta", "plane", "plane_3d", "reference_axis"],
        "_print": ["for_print"],
        "_samples": ["distances", "regression", "robust_classifier", "scatter", "suspects"],
        "_spectra": ["baselines", "class_means", "peaks", "spectra"],
        "_study": ["repeatability", "rivals", "score_plot", "signal_test"],
        "_style": ["ACCENT", "as_png", "class_colours", "new_figure"],
    }
    __getattr__, __dir__ = lazy_names(__name__, _NAMES_BY_MODULE)
