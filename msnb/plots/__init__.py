"""Results drawn with matplotlib. Each function returns a Figure."""

from msnb.plots._chance import chance_census, p_values, permutations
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
from msnb.plots._plane import PlaneView as PlaneView, alpha_beta, plane, plane_3d, reference_axis
from msnb.plots._samples import distances, regression, robust_classifier, scatter, suspects
from msnb.plots._spectra import baselines, class_means, peaks, spectra
from msnb.plots._style import (
    ACCENT as ACCENT,
    as_png as as_png,
    class_colours as class_colours,
    for_print as for_print,
    new_figure,
)

__all__ = [
    "alpha_beta", "baselines", "best_of_each", "chance_census", "class_means", "confusion",
    "distances", "errors_by_method", "feature_frequency", "learning_curve", "new_figure",
    "p_values", "peaks", "permutations", "plane", "plane_3d", "protocols", "reference_axis",
    "regression", "reject_curve", "robust_classifier", "roc", "scatter", "spectra", "suspects",
]  # fmt: skip
