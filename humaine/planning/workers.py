"""Replications on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from joblib import Parallel, delayed, parallel_config

from humaine.errors import InputError, needs_extra
from humaine.planning.design import Design
from humaine.planning.replication import Row, replicate

_CONNECT_SECONDS = 20
_WORKER_SECONDS = 60


def run_replications(
    design: Design, numbers: Sequence[int], jobs: int | None, scheduler: str | None
) -> Iterator[list[Row]]:
    """Yield each replication's rows as it finishes."""
    if not numbers:
        return
    local = parallel_config("loky", inner_max_num_threads=1)
    with local, _cluster(scheduler):
        parallel = Parallel(
            jobs or -1,
            return_as="generator_unordered",
            batch_size=1,
            # A cluster may grow during the run, so its queue is not sized by its present workers.
            pre_dispatch="2 * n_jobs" if scheduler is None else 1000,
        )
        yield from parallel(delayed(replicate)(design, number) for number in numbers)


@contextmanager
def _cluster(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    with needs_extra("dask"):
        from distributed import Client
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}: {error}. Start one with `dask scheduler`, "
            "and give its address, as in tcp://127.0.0.1:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler has no workers. Start some with `dask worker {scheduler}`."
            ) from None
        with parallel_config("dask"):
            yield
