import json

import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.backend_bases import MouseEvent
from traitlets.config import Config

import msnb
from msnb.rdp import ViewSettings, census
from msnb.widgets import RDPExplorer


@pytest.fixture
def data(shifted):
    made = shifted((12, 12, 8), 40, 1.5)
    return made.replace(samples=[f"<i>{n}" for n in range(32)]).partition(0.75)


@pytest.fixture
def explorer(data):
    return RDPExplorer(data)


def point_at(explorer, name, event="button_press_event"):
    x, y = explorer.figure.axes[0].transData.transform(explorer.view.coordinates.loc[name])
    explorer.canvas.callbacks.process(event, MouseEvent(event, explorer.canvas, x, y, 1))


def shown(explorer):
    return tuple(explorer.view.references.index)


def test_it_opens_on_the_best_pair_and_steps_through_the_rest(explorer, data):
    pairs = census(data.select(classes=["a", "b"]))
    assert (shown(explorer), explorer.rank.value) == (pairs.references(), 1)
    explorer.buttons["Next pair"].click()
    assert (shown(explorer), explorer.rank.value) == (pairs.references(1), 2)
    explorer.rank.value = 40
    assert shown(explorer) == pairs.references(39)
    explorer.classes[1].value = "c"
    assert shown(explorer) == census(data.select(classes=["a", "c"])).references()


def test_choosing_the_other_menus_class_swaps_them(explorer):
    explorer.classes[0].value = "b"
    assert [menu.value for menu in explorer.classes] == list(explorer.view.classes) == ["b", "a"]


def test_two_clicks_choose_the_references_and_hovering_names_a_sample(explorer):
    point_at(explorer, "<i>3", "motion_notify_event")
    assert "&lt;i&gt;3: a" in explorer.hover.value
    for name in ("<i>3", "<i>20"):
        point_at(explorer, name)
    assert shown(explorer) == ("<i>3", "<i>20")
    assert f"wrong {explorer.view.train_errors} of" in explorer.status.value


def test_the_pairs_number_follows_clicks_and_metrics(explorer, data):
    pair = data.select(classes=["a", "b"])
    clicked = census(pair).references(32)
    for name in clicked:
        point_at(explorer, name)
    assert (shown(explorer), explorer.rank.value) == (clicked, 33)
    explorer.metric.value = "chebyshev"
    assert explorer.rank.value != 33
    assert census(pair, "chebyshev").references(explorer.rank.value - 1) == clicked
    explorer.references[1].value = "a centroid"
    assert (explorer.rank.value, explorer.out_of.value) == (0, "(not a ranked pair)")


@pytest.mark.parametrize(
    ("name", "value", "sentence"),
    [
        ("metric", "anderson-bahadur", "Select a few features"),
        ("features", "1-99", "from 1 to 40"),
        ("references", None, "chosen twice"),
    ],
)
def test_a_refused_choice_leaves_the_view_and_its_controls(explorer, name, value, sentence):
    control = getattr(explorer, name)
    if name == "references":
        control, value = control[0], control[1].value
    view, before = explorer.view, control.value
    control.value = value
    assert sentence in explorer.message.value
    assert explorer.view is view
    assert control.value == before
    explorer.zoom.value = True
    assert (explorer.message.value, explorer.settings.zoom) == ("", True)


def test_the_code_and_the_parameters_give_the_view_after_any_changes(explorer, data):
    rng = np.random.default_rng(0)
    choices = {
        explorer.features: ["1-3, 9", "all", "6, 5, 4"],
        explorer.metric: msnb.rdp.METRICS,
        explorer.alpha: [0.2, 0.9],
        explorer.beta: [0.4, 0.65],
        explorer.rotation: [15, -30],
        explorer.rank: [2, 17],
        explorer.classes[1]: data.classes,
        explorer.references[0]: data.samples.index,
        **dict.fromkeys([explorer.zoom, explorer.three, explorer.by_hand], (False, True)),
    }
    seen = set()
    for control in [*choices, *choices]:
        others = [value for value in choices[control] if value != control.value]
        control.value = others[rng.integers(len(others))]
        seen.add(explorer.settings)
        *statements, drawing = explorer.code().splitlines()
        pasted = {"data": data}
        exec("\n".join(statements), pasted)
        again = ViewSettings(**json.loads(json.dumps(explorer.parameters())))
        for view in (pasted["projection"], again.project(data)):
            pd.testing.assert_frame_equal(view.to_frame(), explorer.view.to_frame())
        assert eval(drawing, pasted).axes[0].axis() == explorer.figure.axes[0].axis()
    assert len(seen) > 14


def test_the_code_names_the_study_that_is_shown(data):
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    try:
        shell.push({"data": data, "part": data.partition(0.5)})
        shell.enable_gui = lambda _gui=None: None
        for study in (shell.user_ns["part"], data.partition(0.6)):  # the second has no variable
            explorer = RDPExplorer(study)
            shell.run_cell(explorer.code() + ";").raise_error()
            assert shell.user_ns["projection"].to_frame().equals(explorer.view.to_frame())
    finally:
        shell.restore_sys_module_state()
        InteractiveShell.clear_instance()


def test_all_features_are_said_in_a_word_and_runs_as_spans(data):
    explorer = RDPExplorer(data, source={"dataset": "mine.csv"}, feature_numbers=[9, 1, 2, 3, 5])
    assert explorer.features.value == "9, 1-3, 5"
    explorer.features.value = ""
    assert (
        explorer.parameters().items() >= {"dataset": "mine.csv", "feature_numbers": "all"}.items()
    )


def test_the_best_rotation_opens_as_its_angle(data):
    explorer = RDPExplorer(data, feature_numbers=[1, 7, 8], rotation="best")
    best = ViewSettings(["a", "b"], [1, 7, 8], rotation="best").project(data)
    assert explorer.rotation.value == best.rotation != 0
    side = explorer.settings.project(data).samples["side"]
    assert side.to_numpy() == pytest.approx(best.samples["side"].to_numpy())


def test_a_validation_reference_takes_its_replicates_into_training_and_says_so():
    data = msnb.datasets.noise(20, 5, replicates=2).partition(0.5)
    name = data.samples.index[~data.is_training][0]
    explorer = RDPExplorer(data, references=[name, "B centroid"])
    assert f"{name} is a validation sample" in explorer.status.value
    assert explorer.view.samples["split"].groupby(data.groups).nunique().max() == 1


def test_saving_never_overwrites(explorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        explorer.buttons["Save figure"].click()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rdp-1.png", "rdp-2.png"]
