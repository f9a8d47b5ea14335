"""Notebooks 05-08: true of any study, blind to validation rows, and right in their answers."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.widgets import RDPExplorer

QUICK = {
    "05": {"n_splits": 2},
    "06": {"n_permutations": 3},
    "07": {"n_random": 500, "n_partitions": 2},
    "08": {"n_random": 500, "n_partitions": 2},
}
every_notebook = pytest.mark.parametrize("number", QUICK)


@pytest.fixture(scope="module")
def run(run_notebook):
    return lambda number, **parameters: run_notebook(number, **QUICK[number] | parameters)


@pytest.fixture(scope="module")
def iris(run):
    return run("05")


@pytest.mark.slow
@every_notebook
def test_an_awkward_study_is_analysed_and_told_as_it_is(run, awkward_study, awkward, number):
    done = run(number, dataset=awkward_study(awkward))
    assert len(done.records("finding")) == 1
    if (number, awkward) == ("05", "eight-subjects"):
        assert ["only one class counts" in reason for reason in done.undone] == [True, True]
    else:
        assert done.undone == []
    assert not done.records("published")
    assert not re.findall(r"(?i)\b(ovarian|prostate|iris|slide)", done.text)
    if awkward == "three-classes":
        assert ("benign and tumour" if number == "06" else "Left out: 'benign'") in done.text
    if "by_hand" in done.variables:
        assert_agreement(done["by_hand"])
    samples = done["view"].samples
    if awkward == "split":
        assert samples["split"].tolist() == done["study"].samples["split"].tolist()
    if awkward == "replicates":
        subjects = done["study"].samples["subject"][samples.index]
        assert samples["split"].groupby(subjects).nunique().max() == 1


def assert_agreement(table):
    by_hand, by_msnb = (table.filter(like=word).to_numpy() for word in ("hand", "msnb"))
    assert by_hand.size > 2
    assert by_hand == pytest.approx(by_msnb, abs=1e-6)


def fitted(done, number):
    """Everything that a notebook fits or chooses."""
    view = done["view"]
    found = [done["settings"], view.references, view.to_frame().query("split == 'train'")]
    if number == "05":
        found += [done["components"], done["scaled"], done["grid"], done["held_out"].errors]
        found += [done["space"].separator, *(each.references for each in done["views"].values())]
    elif number == "06":
        found += [done["pairs"].iloc[:, :3], done["luck"].permuted, done["by_hand"]]
        found += [done["viewpoints"].pairs[["first", "second", "train_errors"]]]
    elif number == "07":
        searches = [each for by_size in done["found"].values() for each in by_size.values()]
        found += [each.best.feature_numbers for each in searches] + [done["tilted"].separator]
    else:
        found += [done["accuracy"].training, done["sets"], done["choices"]]
        found += [done["viewpoints"].median_errors]
    return [each.to_csv() if hasattr(each, "to_csv") else repr(each) for each in found]


@every_notebook
def test_other_validation_rows_change_nothing_that_is_fitted(run, awkward_study, number):
    one = run(number, dataset=awkward_study("split"))
    other = run(number, dataset=awkward_study("split", other_validation=True))
    assert fitted(one, number) == fitted(other, number)
    assert not one["view"].coordinates.equals(other["view"].coordinates)


@pytest.mark.slow
@every_notebook
def test_all_features_are_shown_when_asked_for(run, awkward_study, number):
    done = run(number, dataset=awkward_study("gaps"), feature_numbers="all", metric="euclidean")
    assert done["settings"].numbers == []
    assert len(done.records("finding")) == 1
    assert all("singular" in reason or "No alpha" in reason for reason in done.undone)


def test_05_the_plane_by_hand_agrees_and_the_slides_are_reproduced(iris):
    assert_agreement(iris["by_hand"])
    assert iris.text.count("They agree.") == 2


def test_05_exercise_1_references_of_one_class_make_ten_times_the_errors(iris):
    pair, settings = iris["pair"], iris["settings"]
    errors = [
        settings.replace(references=two).project(pair).train_errors
        for label in pair.classes
        for two in combinations(pair.samples.index[pair.y == label][:50:7], 2)
    ]
    assert np.median(errors) > 10 * iris["view"].train_errors > 0


def test_05_exercise_2_cityblock_distances_do_not_embed(iris):
    explorer = RDPExplorer(iris["pair"], iris["settings"])
    explorer.metric.value = "cityblock"
    explorer.three.value = True
    assert "do not embed" in explorer.status.value


def test_06_exercise_1_luck_finds_a_perfect_pair_too(run):
    done = run("06", classes=["BL", "NB"], n_permutations=19)
    assert_agreement(done["by_hand"])
    assert done["pair"].is_training.sum() == 20
    assert done["luck"].permuted.fewest_errors.median() == 0
    assert 20_000 < done["luck"].observed.n_at_fewest < 100_000


def test_06_exercise_2_error_free_pairs_differ_in_validation(run):
    pairs = run("06")["viewpoints"].pairs
    assert pairs.query("train_errors == 0").validation_errors.nunique() > 1


@pytest.mark.slow
@pytest.mark.usefixtures("ovarian")
def test_07_exercise_1_training_on_all_finds_more_perfect_pairs(run):
    pairs = run("07", n_partitions=5)["perfect_sets"].loc[2]
    assert pairs["All"] > pairs.drop("All").median()


@pytest.mark.slow
def test_07_teaches_the_artefact_offline_and_exercise_2_cuts_it_off(run, tmp_path, monkeypatch):
    monkeypatch.setenv("MSNB_DATA", str(tmp_path))
    whole = run("07", n_partitions=1)
    assert whole["data"].name == "ovarian-simulated"
    assert whole["perfect_sets"].loc[2].min() > 0
    assert "no protein can be, beat chance" in whole.text
    assert (whole["lowest"] < 10).mean() > 0.9
    cut = run("07", n_partitions=1, axis_range=[20, None])
    assert (cut["perfect_sets"] == 0).all(axis=None)
    assert "no protein can be, beat chance" in cut.text


@pytest.mark.slow
@pytest.mark.usefixtures("ovarian")
def test_07_exercise_2_the_real_studys_perfect_pairs_stay(run):
    assert run("07", n_partitions=1, axis_range=[20, None])["perfect_sets"].loc[2, "All"] > 0


@pytest.mark.slow
def test_07_finds_no_artefact_in_a_study_without_one(run, tmp_path):
    data = msnb.datasets.simulate_spectra(n_points=1500, axis_range=(0, 2000)).data
    table = pd.DataFrame(data.X, data.samples.index, data.axis)
    table.assign(Group=data.y).to_csv(path := tmp_path / "simulated.csv")
    assert "do not clearly beat chance" in run("07", dataset=str(path), kind="mass-spectra").text


@pytest.mark.slow
def test_08_exercise_1_more_tries_raise_the_training_accuracy(run):
    fewer, more = (run("08", n_random=count)["accuracy"] for count in (3000, 30_000))
    assert (more.training > fewer.training).all()


def test_08_exercise_2_the_better_of_two_validation_errors_flatters():
    kept = []
    for seed in range(60):
        data = msnb.datasets.noise(40, 4, random_state=seed).partition(0.5)
        best = msnb.selection.search_subsets(data, 2).best
        kept.append(best.validation_errors[:2].min() / 20)
    assert np.mean(kept) < 0.5 - 2 * np.std(kept) / np.sqrt(len(kept))
