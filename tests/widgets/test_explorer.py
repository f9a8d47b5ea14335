import pytest
from matplotlib.backend_bases import MouseEvent

import msnb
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
    pairs = msnb.rdp.census(data.select(classes=["a", "b"]))
    assert shown(explorer) == pairs.references()
    explorer.buttons["Next pair"].click()
    assert shown(explorer) == pairs.references(1)
    explorer.classes[1].value = "c"
    assert shown(explorer) == msnb.rdp.census(data.select(classes=["a", "c"])).references()


def test_two_clicks_choose_the_references_and_hovering_names_a_sample(explorer):
    point_at(explorer, "<i>3", "motion_notify_event")
    assert "&lt;i&gt;3: a" in explorer.hover.value
    for name in ("<i>3", "<i>20"):
        point_at(explorer, name)
    assert shown(explorer) == ("<i>3", "<i>20")
    assert f"wrong {explorer.view.train_errors} of" in explorer.status.value


@pytest.mark.parametrize(
    ("control", "value", "sentence"),
    [
        ("metric", "anderson-bahadur", "Select a few features"),
        ("features", "1-99", "from 1 to 40"),
        ("references", None, "chosen twice"),
    ],
)
def test_a_bad_choice_leaves_the_view(explorer, control, value, sentence):
    before = explorer.view
    if control == "references":
        explorer.references[0].value = explorer.references[1].value
    else:
        getattr(explorer, control).value = value
    assert sentence in explorer.message.value
    assert explorer.view is before


def test_the_code_reproduces_the_view(explorer, data):
    explorer.features.value = "1-3, 9"
    explorer.metric.value = "anderson-bahadur"
    explorer.alpha.value, explorer.beta.value, explorer.rotation.value = 0.2, 0.4, 15
    explorer.zoom.value = True
    for three in (False, True):
        explorer.three.value = three
        assert (explorer.message.value, len(shown(explorer))) == ("", 2 + three)
        again, drawn = (
            eval(explorer.code(), {"msnb": msnb, "data": data}).axes[0],
            explorer.figure.axes[0],
        )
        assert again.get_xlim() == pytest.approx(drawn.get_xlim())
        assert again.lines[0].get_xydata() == pytest.approx(
            drawn.lines[0].get_xydata(), nan_ok=True
        )


def test_saving_never_overwrites(explorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        explorer.buttons["Save figure"].click()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rdp-1.png", "rdp-2.png"]
