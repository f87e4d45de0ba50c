import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from distributed import Client, LocalCluster

import mixwell as mw


def results(frame, executor):
    """Chains, groups and refits, each spread over the executor."""
    fit = mw.fit("y ~ day + (1 | subject)", frame, seed=1, executor=executor)
    groups = mw.fit("y ~ day", frame, by="dose", seed=1, executor=executor)
    return fit.draws(), groups.summary(), mw.compare(fit, kfold=True, folds=3, executor=executor)


@pytest.mark.parametrize(
    "start",
    [lambda: ThreadPoolExecutor(1), lambda: ProcessPoolExecutor(3, get_context("spawn"))],
    ids=["thread", "processes"],
)
def test_results_do_not_depend_on_the_workers(frame, start):
    with start() as executor:
        spread = results(frame, executor)
    assert all(
        ours.equals(theirs) for ours, theirs in zip(spread, results(frame, None), strict=True)
    )


def test_a_run_that_extends_itself_does_so_alike_on_an_executor():
    options = {"sampler": "metropolis 0.7", "seed": 1}
    alone = mw.sample("x ~ normal(0, 1)", **options).draws()
    with ThreadPoolExecutor(2) as executor:
        assert mw.sample("x ~ normal(0, 1)", executor=executor, **options).draws().equals(alone)
    assert len(alone) > 4000


def test_a_dask_cluster_that_loses_a_worker_midway(frame):
    def busy(dask_worker):
        return os.getpid() if dask_worker.state.executing_count else None

    def kill_a_busy_worker():
        while not finished.is_set():
            if victims := list(filter(None, client.run(busy).values())):
                os.kill(victims[0], signal.SIGKILL)
                return victims[0]
            time.sleep(0.005)

    slow = {"seed": 1, "chains": 6, "draws": 300, "thin": 200}
    finished = threading.Event()
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor(1) as killer,
    ):
        executor = client.get_executor()
        victim = killer.submit(kill_a_busy_worker)
        try:
            survived = mw.fit("y ~ day + (1 | subject)", frame, executor=executor, **slow)
        finally:
            finished.set()
        assert victim.result() is not None
        spread = results(frame, client)
    assert survived.draws().equals(mw.fit("y ~ day + (1 | subject)", frame, **slow).draws())
    assert all(
        ours.equals(theirs) for ours, theirs in zip(spread, results(frame, None), strict=True)
    )


def test_a_dask_client_is_waited_for():
    settings = {"processes": False, "n_workers": 1, "threads_per_worker": 1}
    with LocalCluster(dashboard_address=None, **settings) as cluster, Client(cluster) as client:
        busy = client.submit(time.sleep, 1)
        fit = mw.sample("x ~ normal(0, 1)", seed=1, executor=client)
        busy.result()
    assert fit.draws().equals(mw.sample("x ~ normal(0, 1)", seed=1).draws())
