"""What the figures of the plane draw."""

import numpy as np
import pytest

from msnb import plots, rdp


@pytest.fixture(scope="module")
def data(shifted):
    return shifted(p=4, effect=0.8).partition(0.6)


def drawn(axes):
    return {line.get_label(): line for line in axes.lines}


def finite_points(line):
    points = line.get_xydata()
    return points[np.isfinite(points).all(axis=1)]


def test_rings_and_lines_lie_where_the_view_says(data):
    view = rdp.project(data, rotation=20)
    axes = plots.plane(view).axes[0]
    lines = {label: finite_points(line) for label, line in drawn(axes).items()}
    assert view.train_errors > 0
    assert lines["wrong side"] == pytest.approx(view.coordinates[view.samples.wrong].to_numpy())
    assert lines["reference"] == pytest.approx(view.references.to_numpy())
    assert view.separator.side(lines["separator"]) == pytest.approx([0, 0])
    for split in ("train", "validation"):
        sides = view.separator.side(lines[f"{split} margin"])
        assert sides == pytest.approx(np.repeat(view.margin_edges(split), 2))
    counts = f"train {view.train_errors}, validation {view.validation_errors}"
    assert axes.get_title().endswith(counts)


def test_zoom_keeps_every_error_and_drops_far_samples(data):
    view = rdp.project(data)
    left, right, bottom, top = plots.plane(view, zoom=True).axes[0].axis()
    inside = view.coordinates.x.between(left, right) & view.coordinates.y.between(bottom, top)
    assert inside[view.samples.wrong].all()
    assert not inside.all()


def test_three_references_are_drawn_in_space_and_edge_on(data):
    view = rdp.project(data, ["a centroid", "b centroid", data.training().samples.index[0]])
    rows = (data.y == "b") & data.is_training
    in_space = np.transpose(drawn(plots.plane_3d(view).axes[0])["b"].get_data_3d())
    assert in_space == pytest.approx(view.coordinates[rows].to_numpy())
    edge_on = drawn(plots.plane(view).axes[0])
    across = edge_on["b"].get_xdata() - edge_on["separator"].get_xdata()[0]
    assert across == pytest.approx(view.samples.side[rows].to_numpy())


def test_the_reference_axis_shows_each_groups_distribution(data):
    view = rdp.project(data)
    steps = drawn(plots.reference_axis(view).axes[1])["a, validation"].get_xydata()[1:]
    values = np.sort(view.on_axis("validation", "a"))
    assert steps[:, 0] == pytest.approx(values)
    assert steps[:, 1] == pytest.approx(np.arange(1, 9) / 8)


def test_alpha_and_beta_colour_their_own_cell_and_the_best_is_starred(data):
    grid = rdp.search_alpha_beta(data, [0.2, 0.8], [0.1, 0.5, 0.9])
    axes = plots.alpha_beta(grid).axes[0]
    errors = grid.set_index(["beta", "alpha"]).train_errors.sort_index()
    assert axes.collections[0].get_array().ravel().tolist() == errors.tolist()
    ((alpha, beta),) = axes.lines[0].get_xydata()
    assert errors[beta, alpha] == errors.min()
