import subprocess
import sys

from msnb import validation


def test_every_name_loads():
    assert all(getattr(validation, name) for name in dir(validation))
    assert len(dir(validation)) > 10


def test_libraries_load_only_when_they_are_needed():
    code = """
import sys, msnb.validation
print({"sklearn", "scipy.stats", "pandas"} & set(sys.modules))
msnb.validation.compare_classifiers(msnb.datasets.noise(12, 5), "lda", None, 2)
print({"numba", "sklearn.linear_model"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["set()", "set()"]
