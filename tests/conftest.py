import os
import shutil
import subprocess

import numpy as np
import pytest

import msnb

os.environ["MSNB_OFFLINE"] = "1"


def _missing(reason):
    # .ci/run provides everything, so there a skip would hide a test that never ran.
    (pytest.fail if os.environ.get("MSNB_REQUIRE_ALL") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def missing():
    """Call with a reason when something that a test needs is not on this machine."""
    return _missing


@pytest.fixture(scope="session")
def real_study():
    """Load a downloaded study by name, if it is in the cache."""

    def load(name):
        try:
            return msnb.datasets.load(name)
        except msnb.datasets.DownloadError:
            _missing(f"'{name}' is not in the cache; point MSNB_DATA at a folder that holds it")

    return load


@pytest.fixture(scope="session")
def ovarian(real_study):
    return real_study("ovarian")


@pytest.fixture
def run_r(tmp_path):
    """Run R code on named matrices, and return the numbers that it leaves in `result`."""
    if not shutil.which("Rscript"):
        _missing("R is not installed")

    def run(code, **matrices):
        lines = []
        for name, values in matrices.items():
            np.savetxt(tmp_path / name, np.asarray(values, dtype=float), fmt="%.17g")
            lines.append(f"{name} <- drop(unname(as.matrix(read.table('{name}'))))")
        lines += [code, "write.table(format(result, digits = 17), 'result', quote = FALSE,"]
        lines += ["row.names = FALSE, col.names = FALSE)"]
        (tmp_path / "oracle.R").write_text("\n".join(lines))
        done = subprocess.run(["Rscript", "oracle.R"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return np.loadtxt(tmp_path / "result")

    return run


@pytest.fixture(scope="session")
def shifted():
    """Make a simulated table in which each later class moves three more features by `effect`."""

    def make(sizes=(20, 20), p=30, effect=2.0, seed=0):
        codes = np.arange(len(sizes)).repeat(sizes)
        X = np.random.default_rng(seed).standard_normal((len(codes), p))
        for code in range(1, len(sizes)):
            X[codes == code, 3 * code - 3 : 3 * code] += effect
        return msnb.Dataset(X, np.array(list("abcdefgh"))[codes], simulated=True)

    return make


@pytest.fixture(scope="session")
def srbct():
    return msnb.datasets.load("srbct")


@pytest.fixture(scope="session")
def slide_partition(ovarian):
    return ovarian.partition({"control": 61, "cancer": 61}, random_state=None)


@pytest.fixture(scope="session")
def shared():
    """The folder beside the cache that holds public example files: formats, studies and cases."""
    folder = msnb.datasets.cache_folder().resolve().parent
    if not (folder / "formats").is_dir():
        _missing("there are no folders of example files beside MSNB_DATA")
    return folder


@pytest.fixture(scope="session")
def formats(shared):
    """Public example files of each format."""
    return shared / "formats"
