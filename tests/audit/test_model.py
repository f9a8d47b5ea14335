import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.audit import Model, audit
from msnb.classifiers import ShrinkageLDA
from msnb.selection import TopFeatures

FIXTURES = Path(__file__).parent / "format-1"


@pytest.fixture(scope="module")
def spectra():
    sizes = {"control": 30, "cancer": 30}
    return msnb.datasets.simulate_spectra(sizes, 1500, effect=3).data.partition(2 / 3)


@pytest.fixture(scope="module")
def report(spectra):
    return audit(spectra, n_permutations=19)


@pytest.mark.parametrize("name", ["table", "mass-spectra"])
def test_format_1_always_loads_and_gives_the_same_answers(name):
    """Never make these files again: they stand for what users have stored. Both are simulated."""
    found = Model.load(FIXTURES / f"{name}.npz").predict(FIXTURES / f"{name}-new.csv")
    expected = pd.read_csv(FIXTURES / f"{name}-answers.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-9)


def test_the_saved_model_is_the_fixed_pipeline(report, spectra, tmp_path):
    report.model.save(tmp_path / "model.npz")
    train = report.prepared.training()
    columns = TopFeatures(50, report.recipe.ranker).fit(train.X, train.y).columns_
    lda = ShrinkageLDA().fit(train.X[:, columns], train.y)
    table = Model.load(tmp_path / "model.npz").predict(spectra)
    expected = lda.predict_proba(report.prepared.X[:, columns])
    assert table[["p(cancer)", "p(control)"]].to_numpy() == pytest.approx(expected)
    assert [path.name for path in tmp_path.iterdir()] == ["model.npz"]
    with np.load(tmp_path / "model.npz", allow_pickle=False) as stored:
        assert json.loads(stored["header"].item())["version"] == 1
        assert all(array.dtype.kind in "fiU" for array in stored.values())


def test_spectra_are_matched_by_axis_and_strangers_rejected(report, spectra):
    held = spectra.take(~spectra.is_training)
    finer = np.linspace(900, 10_100, 9000)
    X = np.array([np.interp(finer, held.axis, row) for row in held.X])
    X[0], X[1] = 0, X[1, ::-1]
    table = report.model.predict(held.replace(X=X, features=finer))
    assert table["reject"][:2].tolist() == ["empty", "distance"]
    assert (table["class"] == held.y)[2:].mean() > 0.9
    with pytest.raises(msnb.InputError, match="the model needs 1000 to 10000"):
        report.model.predict(held.select(axis_range=(3000, None)))


def test_tables_are_matched_by_name_either_way_round(shifted, tmp_path):
    data = shifted(p=80, effect=3)
    model = audit(data, n_permutations=19).model
    new = pd.DataFrame(data.X, data.samples.index, data.features.str.upper()).iloc[:, ::-1]
    for rows in (slice(None), slice(1)):
        for frame in (new[rows], new[rows].T):
            frame.to_csv(tmp_path / "new.csv")
            pd.testing.assert_frame_equal(
                model.predict(tmp_path / "new.csv"), model.predict(data)[rows]
            )
    new.drop(columns="FEATURE 1").to_csv(tmp_path / "new.csv")
    with pytest.raises(msnb.InputError, match=r"lacks 1 .* 'feature 1'"):
        model.predict(tmp_path / "new.csv")


def test_damaged_and_newer_models_are_refused(report, tmp_path):
    path = tmp_path / "model.npz"
    path.write_bytes(report.model.to_bytes()[:500])
    with pytest.raises(msnb.InputError, match="whole msnb model"):
        Model.load(path)
    np.savez(path, header=json.dumps({"format": "msnb-model", "version": 2}))
    with pytest.raises(msnb.InputError, match="Upgrade msnb"):
        Model.load(path)
