"""Every control of notebooks 00-04, 11 and 13 redraws its figure over its whole range."""

import pytest

from msnb.widgets import _live

pytestmark = pytest.mark.slow

SMALL = {
    "00": {"n_features": 200, "n_splits": 3},
    "01": {"axis_range": [1000, 2000], "until": "## Align"},
    "02": {"dataset": "iris", "classifiers": ["lda", "knn"], "n_splits": 4},
    "03": {"until": "## Why balanced"},
    "04": {"dataset": "iris", "n_features": [2], "n_splits": 5},
    "11": {"dataset": "iris", "n_splits": 4},
    "13": {"n_shuffles": 9, "until": "## The audit"},
}


@pytest.mark.parametrize("number", SMALL)
def test_each_control_acts_at_both_of_its_ends(run_notebook, monkeypatch, number):
    shown = []
    monkeypatch.setattr(_live, "is_live", lambda: True)
    monkeypatch.setattr(_live, "display", shown.append)
    run_notebook(number, **SMALL[number])
    assert shown
    for controls in shown:
        for control in controls.inputs.values():
            pictures = []
            ends = getattr(control, "options", None) or (control.min, control.max)
            for value in (ends[-1], ends[0]):
                control.value = value
                assert controls.message.value == ""
                pictures.append(bytes(controls.image.value))
            assert pictures[0].startswith(b"\x89PNG")
            assert pictures[0] != pictures[1]
