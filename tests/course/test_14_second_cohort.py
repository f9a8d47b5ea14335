import json
import shlex

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.cli import main

pytestmark = pytest.mark.slow


def test_awkward(run_notebook, awkward_study, awkward):
    run = run_notebook("14", dataset=awkward_study(awkward))
    assert len(run.records("verdict")) == 1
    assert not set(run["first"].samples.index) & set(run["cohort"].samples.index)
    assert run["result"].training_samples == []


def test_the_model_owes_nothing_to_the_cohort(run_notebook, awkward_study):
    models = [
        run_notebook("14", dataset=awkward_study("split", other_validation=other))["locked"]
        for other in (False, True)
    ]
    for part in ("weights", "intercepts"):
        assert np.array_equal(*(getattr(model.rule.panel, part) for model in models))


@pytest.fixture(scope="module")
def berlin(run_notebook, real_study):
    real_study("csf-alzheimer")
    return run_notebook("14")


def test_by_hand_agrees(berlin):
    assert berlin.undone == []
    assert berlin["by_hand"] == pytest.approx(berlin["by_msnb"].to_numpy())
    assert [berlin["area"], berlin["slope"]] == pytest.approx(berlin["theirs"], abs=1e-4)


def test_exercise_1_every_protein_does_not_rescue_berlin(run_notebook, berlin):
    result = run_notebook("14", panel=0)["result"]
    assert result.scores.auc.value > berlin["result"].scores.auc.value
    assert result.scores.specificity.value < 0.5
    assert result.threshold_shifted


def test_exercise_2_a_random_third_has_not_shifted(run_notebook, berlin):
    assert len(berlin["result"].shifts)
    assert run_notebook("14", held_out="")["result"].shifts.empty


def test_exercise_3_training_samples_confirm_nothing(berlin):
    result = berlin["locked"].validate(berlin["first"])
    assert result.verdict == "inconclusive"
    assert len(result.training_samples) == len(berlin["first"].y)


def test_the_command_and_the_advice_that_it_prints(shifted, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    msnb.audit.audit(shifted((30, 30)), n_permutations=199).model.save("model.npz")
    cohort = shifted((30, 30), seed=1)
    table = pd.DataFrame(cohort.X, cohort.samples.index, cohort.features)
    table.assign(Group=cohort.y, Age=np.arange(60) // 2 + 40).to_csv("cohort.csv")

    def verdict():
        return json.loads((tmp_path / "second" / "summary.json").read_text())["verdict"]

    assert main(["validate", "model.npz", "cohort.csv", "--out", "second"]) == 0
    assert verdict() == "inconclusive"
    page = (tmp_path / "second" / "index.html").read_text()
    assert "Simulated data" in page
    assert "Exercises" not in page
    (advice,) = [line for line in capsys.readouterr().out.splitlines() if "msnb validate" in line]
    assert main(shlex.split(advice)[1:]) == 0
    assert verdict() == "confirmed"
