"""Workers give one result on any back end."""

import os
import threading
from contextvars import ContextVar

import numpy as np
import pytest
from joblib import parallel_config
from sklearn import config_context, get_config

from skcrossmap._utils.workers import Workers


def two_rounds(n_jobs):
    with Workers(n_jobs) as workers:
        shared = workers.share(np.arange(4))
        return [workers.map(np.dot, ((shared, [i] * 4) for i in range(3))) for _ in range(2)]


@pytest.mark.parametrize("n_jobs", [None, 1, 2])
def test_threads_see_the_callers_settings(n_jobs):
    variable = ContextVar("variable", default="unset")
    variable.set("set")

    def settings():
        return variable.get(), get_config()["assume_finite"]

    with parallel_config(backend="threading"), config_context(assume_finite=True):
        assert two_rounds(n_jobs) == [[0, 6, 12]] * 2
        with Workers(n_jobs) as workers:
            assert workers.map(settings, [(), ()]) == [("set", True)] * 2


def test_one_job_stays_in_the_caller_and_two_leave_the_process():
    with Workers(1) as workers:
        assert workers.map(threading.get_ident, [(), ()]) == [threading.get_ident()] * 2
    with Workers(2) as workers:
        assert os.getpid() not in workers.map(os.getpid, [(), ()])


@pytest.mark.parametrize("n_threads", [1, 2])
def test_dask(n_threads):
    distributed = pytest.importorskip("distributed")
    settings = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=n_threads, processes=False, **settings
        ) as cluster,
        distributed.Client(cluster),
        parallel_config(backend="dask"),
    ):
        for n_jobs in None, 1, 2, -1:
            assert two_rounds(n_jobs) == [[0, 6, 12]] * 2
