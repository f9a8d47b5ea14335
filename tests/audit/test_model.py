import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import msnb
from msnb.audit import Model, audit, method

HERE = Path(__file__).parent


def locked(data):
    train = data.training()
    pipeline = method(data).fit(train.X, train.y)
    return Model.fit(data, pipeline, None, "supported"), pipeline


@pytest.fixture(scope="module")
def spectra():
    sizes = {"control": 30, "cancer": 30}
    return msnb.datasets.simulate_spectra(sizes, 1500, effect=3).data.partition(2 / 3)


@pytest.fixture(scope="module")
def model(spectra):
    return locked(spectra)[0]


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("format-*/*.npz")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_stored_models_always_load_and_give_the_same_answers(path, tmp_path):
    """Never make these files again: they stand for what users have stored. All are simulated."""
    (new,) = path.parent.glob(f"{path.stem}-new.*")
    expected = pd.read_csv(path.with_name(f"{path.stem}-answers.csv"), keep_default_na=False)
    Model.load(path).save(tmp_path / "again.npz")
    for file in (path, tmp_path / "again.npz"):
        found = Model.load(file).predict(new)[expected.columns]
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("kind", ["mass-spectra", "spectra", "table"])
def test_the_saved_model_is_the_fitted_method(spectra, kind, tmp_path):
    data = spectra.replace(kind=kind)
    model, pipeline = locked(data)
    model.save(tmp_path / "model.npz")
    table = Model.load(tmp_path / "model.npz").predict(data)
    expected = pipeline.predict_proba(data.X)
    assert table[["p(cancer)", "p(control)"]].to_numpy() == pytest.approx(expected, abs=1e-12)
    assert [path.name for path in tmp_path.iterdir()] == ["model.npz"]
    with np.load(tmp_path / "model.npz", allow_pickle=False) as stored:
        assert json.loads(stored["header"].item())["version"] == 2
        assert all(array.dtype.kind in "bfiU" for array in stored.values())


@pytest.mark.parametrize("kind", ["mass-spectra", "table"])
def test_a_saved_panel_needs_only_its_own_features(spectra, kind, tmp_path):
    data = spectra.replace(kind=kind)
    report = audit(data, n_permutations=99, panel=3)
    report.model.save(tmp_path / "model.npz")
    model, rule = Model.load(tmp_path / "model.npz"), report.panel.rule
    own = pd.DataFrame(data.X, data.samples.index, data.features).iloc[:, rule.columns]
    own.iloc[:, ::-1].to_csv(tmp_path / "new.csv")
    expected = rule.probabilities(own.to_numpy())[:, 1]
    for new in (data, tmp_path / "new.csv"):
        assert model.predict(new)["p(cancer)"].to_numpy() == pytest.approx(expected)
    assert model.estimate.balanced_error.value == report.panel.estimate["balanced_error"]


def test_validation_rows_leave_no_trace_in_the_model(spectra, model):
    X = spectra.X.copy()
    X[~spectra.is_training] **= 2
    assert locked(spectra.replace(X=X))[0].to_bytes() == model.to_bytes()


def test_spectra_are_matched_by_axis_and_strangers_rejected(model, spectra):
    held = spectra.take(~spectra.is_training)
    finer = np.linspace(900, 10_100, 9000)
    X = np.array([np.interp(finer, held.axis, row) for row in held.X])
    X[0], X[1] = 0, X[1, ::-1]
    table = model.predict(held.replace(X=X, features=finer))
    assert table["reject"][:2].tolist() == ["empty", "distance"]
    assert (table["class"] == held.y)[2:].mean() > 0.9
    with pytest.raises(msnb.InputError, match="the model needs 1000 to 10000"):
        model.predict(held.select(axis_range=(3000, None)))


def test_tables_are_matched_by_name_either_way_round(shifted, tmp_path):
    data = shifted(p=80, effect=3)
    model = locked(data)[0]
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


def test_one_column_never_stands_for_another_of_a_like_name(shifted):
    data = shifted(p=5).replace(features=["gene", "gene", "CD4+", "CD4-", "other"])
    model, pipeline = locked(data)
    assert model.predict(data)["p(b)"].tolist() == pytest.approx(
        pipeline.predict_proba(data.X)[:, 1]
    )
    with pytest.raises(msnb.InputError, match=r"lacks 1 .* 'CD4-'"):
        model.predict(data.select(feature_numbers=[1, 2, 3, 5]))


def test_predicting_a_table_imports_nothing_heavy(shifted, tmp_path):
    locked(shifted())[0].save(tmp_path / "model.npz")
    old, new = HERE / "format-1", shifted(seed=1)
    pd.DataFrame(new.X, new.samples.index, new.features).to_csv(tmp_path / "new.csv")
    code = (
        "import sys; from msnb.audit import Model\n"
        "for model, new in zip(sys.argv[1::2], sys.argv[2::2]): Model.load(model).predict(new)\n"
        "print({'sklearn', 'scipy.stats', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    paths = [tmp_path / "model.npz", tmp_path / "new.csv", old / "table.npz", old / "table-new.csv"]
    done = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr


def test_damaged_foreign_and_newer_models_are_refused(model, tmp_path):
    path = tmp_path / "model.npz"

    def refused(message):
        with pytest.raises(msnb.InputError, match=message):
            Model.load(path)

    refused("There is no model file")
    path.write_bytes(model.to_bytes()[:500])
    refused("whole msnb model")
    path.write_text("sample,class\n")
    refused("not an msnb model")
    np.savez(path, weights=np.ones(3))
    refused("not an msnb model")
    np.savez(path, header=json.dumps({"format": "msnb-model", "version": 3}))
    refused("Upgrade msnb")
    model.save(path)
    with np.load(path) as stored:
        arrays = dict(stored)
    weights = arrays.pop("rule.views.weights")
    for spoilt in (weights[1:], weights * np.nan, weights.astype(object)):
        np.savez(path, **arrays, **{"rule.views.weights": spoilt})
        refused("whole msnb model")
