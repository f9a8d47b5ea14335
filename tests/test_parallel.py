import threading

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

from msnb import rdp, selection, strategy, validation
from msnb.parallel import run_tasks

ANALYSES = {
    "comparison": lambda d, n: validation.compare_classifiers(d, n_splits=4, n_jobs=n).errors,
    "permutations": lambda d, n: (
        validation.permutation_test(d, "forest", 5, 9, 2, n_jobs=n).permuted
    ),
    "curve": lambda d, n: validation.learning_curve(d, n_splits=4, n_jobs=n).points,
    "triples": lambda d, n: selection.search_subsets(d, 3, n_jobs=n).best,
    "random sets": lambda d, n: selection.search_subsets(d, 5, n_random=10**6, n_jobs=n).best,
    "chance census": lambda d, n: selection.chance_census(d, n_permutations=5, n_jobs=n).permuted,
    "references": lambda d, n: rdp.census(d, "cityblock", n_jobs=n).pairs,
    "pairs": lambda d, n: strategy.pair_report(d, n_jobs=n).pairs,
}


@pytest.mark.parametrize("name", ANALYSES)
def test_results_do_not_depend_on_the_worker_count(shifted, name):
    data = shifted(p=300, effect=1)
    one, three = (pd.DataFrame(ANALYSES[name](data, n)) for n in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_results_come_in_order():
    assert list(run_tasks(np.add, range(50), (1,), n_jobs=4)) == list(range(1, 51))


def test_work_never_nests_and_libraries_get_one_thread():
    def outer(_):
        inner = set(run_tasks(lambda _: threading.get_ident(), range(4), n_jobs=2))
        blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return inner == {threading.get_ident()} and blas <= {1}

    assert all(run_tasks(outer, range(4), n_jobs=2))
