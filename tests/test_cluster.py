"""A real Dask cluster on loopback."""

import json
import socket
import threading
import time

import pandas as pd
import pytest

import msnb
from msnb import selection, validation
from msnb.cli import main
from msnb.parallel import cluster

pytestmark = pytest.mark.slow

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
ANALYSES = {
    "comparison": lambda d: validation.compare_classifiers(d, n_splits=30).errors,
    "permutations": lambda d: validation.permutation_test(d).permuted,
    "curve": lambda d: validation.learning_curve(d, n_splits=10).parameters,
    "triples": lambda d: selection.search_subsets(d, 3).best,
    "random sets": lambda d: selection.search_subsets(d, 5, n_random=10**7).best,
    "chance census": lambda d: selection.chance_census(d).permuted,
}


@pytest.fixture(scope="module")
def client(missing):
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        missing("Dask is not installed")
    with (
        LocalCluster(n_workers=2, **LOOPBACK) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def data(shifted):
    return shifted((40, 40), 2000, 1.2)


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("name", ANALYSES)
def test_results_equal_the_local_ones(client, data, name):
    before = tasks_done(client)
    with cluster(client.scheduler.address):
        remote = pd.DataFrame(ANALYSES[name](data))
    assert tasks_done(client) > before + 10
    pd.testing.assert_frame_equal(remote, pd.DataFrame(ANALYSES[name](data)), check_exact=True)


@pytest.mark.usefixtures("client")
def test_a_cluster_of_one_thread_gives_the_same_results(shifted):
    from distributed import LocalCluster

    data = shifted(p=100)
    with LocalCluster(n_workers=1, **LOOPBACK) as lone, cluster(lone.scheduler_address):
        remote = validation.permutation_test(data, n_permutations=19)
    local = validation.permutation_test(data, n_permutations=19)
    assert list(remote.permuted) == list(local.permuted)


def test_the_data_reach_each_worker_once(client, shifted):
    data = shifted((40, 40), 50_000)

    def received():
        return sum(
            client.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total).values()
        )

    before = received()
    with cluster(client.scheduler.address):
        validation.compare_classifiers(data, "lda", 10, 100)
    assert 0 < received() - before <= 6  # three shared values, and two workers


@pytest.mark.parametrize("name", ["comparison", "triples"])
def test_results_survive_the_death_of_every_worker(client, data, name):
    import psutil

    processes = client.run(lambda: __import__("os").getpid()).values()
    start, finished, killed_in_time = tasks_done(client), threading.Event(), []

    def kill():
        while tasks_done(client) < start + 10:
            time.sleep(0.02)
        for process in processes:
            psutil.Process(process).kill()
        killed_in_time.append(not finished.is_set())

    threading.Thread(target=kill, daemon=True).start()
    with cluster(client.scheduler.address):
        remote = ANALYSES[name](data)
    finished.set()
    client.wait_for_workers(2)
    assert killed_in_time == [True]
    pd.testing.assert_frame_equal(remote, ANALYSES[name](data), check_exact=True)


@pytest.mark.parametrize("design", ["markers-and-age", "one-easy-class", "loose-replicates"])
def test_the_audit_equals_the_local_one(client, design):
    study = msnb.datasets.simulate_design(design).data
    before = tasks_done(client)
    with cluster(client.scheduler.address):
        remote = msnb.audit.audit(study, panel=3)
        summary = remote.summary()
    assert tasks_done(client) > before + 10
    local = msnb.audit.audit(study, panel=3)
    assert summary == local.summary()
    assert list(remote.permutation.permuted) == list(local.permutation.permuted)
    for table in ("checks", "rivals", "pairs", "markers"):
        pd.testing.assert_frame_equal(
            getattr(remote, table), getattr(local, table), check_exact=True
        )


def test_the_audit_takes_a_scheduler(client, tmp_path):
    before = tasks_done(client)
    arguments = ["audit", "iris", "--scheduler", client.scheduler.address, "--out", str(tmp_path)]
    assert main(arguments) == 0
    assert tasks_done(client) > before + 100
    local = msnb.audit.audit(msnb.datasets.load("iris"), arguments=["iris"]).summary()
    assert json.loads((tmp_path / "summary.json").read_bytes()) == local


@pytest.mark.usefixtures("client")
def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(msnb.InputError, match="No Dask scheduler answers"), cluster(address):
            pass
