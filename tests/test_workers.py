import itertools
from contextlib import closing
from functools import partial

import pytest

from propfair.errors import InputError
from propfair.workers import run_tasks


def jobs(function, values):
    return (partial(function, value) for value in values)


@pytest.fixture(params=["in process", "apart", "processes", "dask"])
def where(request):
    if request.param != "dask":
        yield {
            "workers": 2 if request.param == "processes" else 1,
            "apart": request.param == "apart",
        }
        return
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, dashboard_address=None
    ) as cluster:
        yield {"scheduler": cluster.scheduler_address}


def test_runs_each_task_once_passes_errors_on_and_leaves_endless_tasks(where):
    assert sorted(run_tasks(jobs(abs, range(-7, 0)), **where)) == list(range(1, 8))
    with pytest.raises(ValueError, match="invalid literal"):
        list(run_tasks(jobs(int, ["1", "x"]), **where))
    with closing(run_tasks(jobs(abs, itertools.count()), **where)) as results:
        assert len(set(itertools.islice(results, 5))) == 5


def test_refuses_no_workers():
    with pytest.raises(InputError, match="at least 1"):
        run_tasks([int], workers=0)
