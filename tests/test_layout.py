import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msnb

PACKAGE = Path(msnb.__file__).parent
LAYERS = [
    "_lazy",
    "_errors", "_output", "_results", "parallel", "_jit", "splits", "metrics", "_resampling",
    "_fitting", "_roles", "_medians", "_dataset_input", "_dataset", "io",
    "datasets", "preprocessing", "classifiers", "selection", "rdp", "strategy", "validation",
    "audit", "plots", "widgets", "reports", "cli", "__main__", "__init__",
]  # fmt: skip


def imports():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, (prefix + alias.name).split(".")) for alias in node.names)


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_imports_point_one_way():
    inner = [(layer, name[1]) for layer, name in imports() if name[0] == "msnb" and name[1:]]
    assert len(inner) > 100
    assert [pair for pair in inner if LAYERS.index(pair[1]) > LAYERS.index(pair[0])] == []


def test_nothing_before_plots_draws():
    drawing = {layer for layer, name in imports() if name[0] in ("matplotlib", "seaborn")}
    assert drawing <= {"plots", "widgets", "reports"}


def test_the_command_starts_without_numerical_libraries():
    assert python("import msnb.cli, sys; print({'numpy', 'pandas'} & set(sys.modules))") == "set()"


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "msnb", ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even root from writing there.
    for blocked in ("home", "msnb/preprocessing/__pycache__"):
        (tmp_path / blocked).touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    code = "from msnb.preprocessing import find_peaks as f; print(f([*range(6), 4, 3, 2, 1, 0])[5])"
    assert python(code, cwd=tmp_path, env=os.environ | nowhere) == "True"
    assert not list(tmp_path.rglob("*.nbi"))


def test_no_subpackage_reaches_into_the_private_modules_of_another():
    inner = [(layer, name) for layer, name in imports() if name[0] == "msnb" and name[2:]]
    reaching = [
        (layer, ".".join(name))
        for layer, name in inner
        if name[1] != layer and name[2].startswith("_")
    ]
    assert reaching == []
