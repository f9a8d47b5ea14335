import numpy as np
import pytest
from matplotlib.text import Text

from msnb import plots, rdp, selection, validation
from msnb.classifiers import BootstrapLDA
from msnb.plots._style import as_png

ODD = ["$a_b_c$", "_<b>x</b>"]  # as a formula, the first would not even parse


@pytest.fixture(scope="module")
def data(shifted):
    made = shifted(p=40)
    names = [f"$s_{n}_x$" for n in range(40)]
    odd = made.replace(
        y=np.repeat(ODD, 20), samples=names, features=np.arange(40.0), kind="spectra"
    )
    return odd.partition(0.7)


def compared(data):
    return validation.compare_classifiers(data, {ODD[0]: "lda"}, [2, 5], 4)


def robust(data):
    few = data.select(feature_numbers=[1, 2])
    return plots.robust_classifier(BootstrapLDA(20).fit(few.X, few.y), few)


FIGURES = {
    "spectra": lambda d: plots.spectra({"Intensity": d}),
    "baselines": lambda d: plots.baselines(d, 10),
    "peaks": lambda d: plots.peaks(d, d.axis[:2]),
    "class_means": lambda d: plots.class_means(d, selection.RegionSelector(2).fit(d.X, d.y)),
    "scatter": lambda d: plots.scatter(d, {ODD[0]: d.X}, ODD),
    "robust_classifier": robust,
    "suspects": lambda d: plots.suspects(validation.doubtful_labels(d, n_splits=5)),
    "regression": lambda d: plots.regression(validation.regress(d), d),
    "errors_by_method": lambda d: plots.errors_by_method(compared(d)),
    "best_of_each": lambda d: plots.best_of_each(compared(d)),
    "protocols": lambda d: plots.protocols({ODD[0]: compared(d)}),
    "roc": lambda d: plots.roc(compared(d)),
    "feature_frequency": lambda d: plots.feature_frequency(compared(d)),
    "confusion": lambda d: plots.confusion(compared(d).confusion(), d.simulated),
    "permutations": lambda d: plots.permutations(validation.permutation_test(d, n_permutations=5)),
    "chance_census": lambda d: plots.chance_census(selection.chance_census(d, n_permutations=5)),
    "learning_curve": lambda d: plots.learning_curve(validation.learning_curve(d, n_splits=3)),
    "plane": lambda d: plots.plane(rdp.project(d), zoom=True),
    "plane_3d": lambda d: plots.plane_3d(rdp.project(d, d.samples.index[[0, 1, 30]])),
    "reference_axis": lambda d: plots.reference_axis(rdp.project(d)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FIGURES)
def test_users_text_is_drawn_as_text_and_simulations_say_so(data, name):
    figure = FIGURES[name](data)
    assert as_png(figure).startswith(b"\x89PNG")
    assert "Simulated data" in [text.get_text() for text in figure.findobj(Text)]
    assert all(axes.get_xlabel() or len(figure.axes) > 1 for axes in figure.axes)


def test_the_plane_draws_the_coordinates_in_each_classs_own_colour(shifted):
    study = shifted((9, 9, 9)).partition(2 / 3)
    view = rdp.project(study.select(classes=["c", "b"]))
    lines = {line.get_label(): line for line in plots.plane(view).axes[0].lines}
    held = view.coordinates[view.samples.eval("`class` == 'c' and split == 'validation'")]
    assert lines["c, validation"].get_xydata() == pytest.approx(held.to_numpy())
    assert (lines["c"].get_marker(), lines["c, validation"].get_marker()) == ("o", "^")
    whole = {line.get_label(): line for line in plots.plane(rdp.project(study)).axes[0].lines}
    assert whole["c"].get_color() == lines["c"].get_color() != lines["b"].get_color()
