"""Workers on a Dask cluster: an existing scheduler, or jobs submitted to Slurm."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import dask.config
from dask.utils import parse_bytes
from distributed import Client, KilledWorker

from sensedrift.errors import InputError, SensedriftError
from sensedrift.runtime.extras import require_extra

A = TypeVar("A")
B = TypeVar("B")
NO_WORKER_TIMEOUT = 30.0
"""Seconds for which a scheduler may have no running worker."""
_POLL_INTERVAL = 2.0
DEFAULT_JOB_CORES = 4
DEFAULT_WALLTIME = "12:00:00"
MIN_DEFAULT_JOB_GB = 8
WORKER_GB = 4
WORKER_CORES = 2


class DaskPool:
    """A ``Pool`` on Dask. A shard whose worker dies is retried on another."""

    def __init__(self, client: Any, is_queued: Callable[[], bool] = bool) -> None:
        """``is_queued`` returns whether more workers are expected to start."""
        self.client, self.is_queued = client, is_queued
        self._threads, self._last_poll_time, self._last_active_time = 1, 0.0, time.monotonic()

    @property
    def thread_count(self) -> int:
        """The thread count of running workers. Raises after ``NO_WORKER_TIMEOUT`` without any."""
        if (now := time.monotonic()) - self._last_poll_time < _POLL_INTERVAL:
            return self._threads
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        # Dask pauses a worker whose memory is full.
        threads = sum(worker["nthreads"] for worker in workers if worker["status"] == "running")
        if threads or self.is_queued() or now - self._last_poll_time > NO_WORKER_TIMEOUT:
            self._last_active_time = now
        elif now - self._last_active_time > NO_WORKER_TIMEOUT:
            raise SensedriftError(
                "Every worker of the cluster has paused, since its memory is full. Give each 4 GB."
                if workers
                else f"The scheduler at {self.client.scheduler.address} has no workers. Start "
                "some, or see in their logs why they ended. Finished work is in the cache."
            )
        self._threads, self._last_poll_time = max(threads, 1), now
        return self._threads

    def submit(self, function: Callable[[A], B], shard: A) -> Callable[[], B]:
        future = self.client.submit(_call_unwrapped, _Opaque(function), _Opaque(shard), pure=False)

        def wait_for_result() -> B:
            while not future.done() and self.thread_count:
                with suppress(TimeoutError):
                    future.exception(timeout=_POLL_INTERVAL)
            try:
                return future.result()  # type: ignore[no-any-return]
            except KilledWorker as error:
                raise SensedriftError(
                    "One piece of work killed every worker that tried it, most likely by taking "
                    "all their memory. Give each worker 4 GB, and see their logs."
                ) from error

        return wait_for_result


class _Opaque:
    """Keeps Dask from searching lists and tuples for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _call_unwrapped(function: _Opaque, shard: _Opaque) -> Any:
    return function.value(shard.value)


@contextmanager
def open_cluster(address: str) -> Iterator[DaskPool]:
    """Connect to the scheduler at ``address``, or start N jobs for ``slurm:N``."""
    with ExitStack() as stack:
        if match := re.fullmatch(r"slurm(?::([1-9]\d{0,2}))?", address):
            slurm_cluster = stack.enter_context(_start_slurm_cluster(int(match[1] or 1)))
            client = stack.enter_context(Client(slurm_cluster, set_as_default=False))
            yield DaskPool(client, lambda: _has_queued_jobs(slurm_cluster))
            return
        try:
            client = stack.enter_context(Client(address, timeout=15, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}.") from error
        yield DaskPool(client)


@contextmanager
def _start_slurm_cluster(job_count: int) -> Iterator[Any]:
    """Submit ``job_count`` jobs. Their scheduler and workers require this run's TLS certificate."""
    require_extra("dask_jobqueue", "cluster", "--cluster slurm")
    from dask_jobqueue import SLURMCluster

    if not shutil.which("sbatch"):
        raise InputError("There is no sbatch here. Run --cluster slurm on a node of the cluster.")
    config = dask.config.get("jobqueue.slurm")
    # Dask's dashboards have no authentication, so they bind to loopback. Slurm enforces the memory
    # limit by killing a job, whereas Dask would pause it indefinitely.
    loopback = "127.0.0.1:0"
    flags = ["--no-dashboard", f"--dashboard-address {loopback}", "--memory-limit 0"]
    with SLURMCluster(
        **_choose_job_resources(config),
        security=True,
        shared_temp_directory=config.get("shared-temp-directory") or os.getcwd(),
        scheduler_options={"dashboard": False, "dashboard_address": loopback},
        worker_extra_args=[*config["worker-extra-args"], *flags],
    ) as slurm_cluster:
        dry_run = subprocess.run(
            ["sbatch", "--test-only"],
            input=slurm_cluster.job_script(),
            text=True,
            capture_output=True,
        )
        if dry_run.returncode:
            raise InputError(f"Slurm refuses the jobs: {dry_run.stderr}")
        slurm_cluster.scale(jobs=job_count)
        yield slurm_cluster


def _choose_job_resources(config: Mapping[str, Any]) -> dict[str, Any]:
    """Complete the user's ``jobqueue.slurm`` settings so that each worker has ``WORKER_GB``."""
    cores = config["cores"] or DEFAULT_JOB_CORES
    memory, processes = config["memory"], config["processes"]
    if (job_memory := str(config["job-mem"] or 0)) != "0":
        # This replaces ``memory`` in the job script. Slurm's default unit is the megabyte.
        memory = f"{job_memory}M" if job_memory.isdigit() else job_memory
    if not processes:
        limit = cores // WORKER_CORES
        if memory:
            limit = min(limit, parse_bytes(memory) // (WORKER_GB * 10**9))
        # Each worker gets ``cores // processes`` threads, so a remainder would be idle.
        processes = max((n for n in range(1, limit + 1) if cores % n == 0), default=1)
    # Compared by identity, since a user may set the same value as dask-jobqueue's default.
    defaults = dask.config.merge(*dask.config.defaults)["jobqueue"]["slurm"]
    is_walltime_unset = config["walltime"] is defaults["walltime"]
    return {
        "cores": cores,
        "processes": processes,
        "memory": memory or f"{max(WORKER_GB * processes, MIN_DEFAULT_JOB_GB)}GB",
        "walltime": DEFAULT_WALLTIME if is_walltime_unset else config["walltime"],
    }


def _has_queued_jobs(slurm_cluster: Any) -> bool:
    """Return whether Slurm still lists any of the jobs, which may be pending for hours."""
    job_ids = ",".join(job.job_id for job in slurm_cluster.workers.values() if job.job_id)
    command = ["squeue", "--noheader", "--jobs", job_ids]
    return bool(job_ids and subprocess.run(command, capture_output=True).stdout.strip())
