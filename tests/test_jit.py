import os
import subprocess
import sys

FIT = "import msnb; msnb.selection.search_subsets(msnb.datasets.noise(20, 10), 1)"


def test_a_compilation_is_announced_and_a_cached_kernel_is_not(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", FIT], env=environment, capture_output=True, text=True, check=True
        ).stderr
        for _ in range(2)
    )
    assert first.count("Compiling, on first use only") == 1
    assert "Compiling" not in second


def test_importing_kernels_loads_no_numba():
    code = "import sys, msnb.strategy, msnb.validation, msnb.rdp; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
