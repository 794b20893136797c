"""Run shards of work in this process, in local worker processes, or on a cluster."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from sensedrift.errors import SensedriftError
from sensedrift.runtime.extras import require_extra
from sensedrift.runtime.memory import raise_gc_threshold

MAX_PROCESSES = 8
"""Each loads a lemma dictionary, and with more the main process is the bottleneck."""
PENDING_SHARDS_PER_THREAD = 3
"""Enough to keep a thread busy, and few enough to bound the memory of unread results."""


class Pool(Protocol):
    @property
    def thread_count(self) -> int: ...

    def submit[A, B](self, function: Callable[[A], B], shard: A) -> Callable[[], B]:
        """Submit ``shard``, and return a function that waits for the result."""
        ...


class ProcessPool:
    """Local worker processes. They start lazily, and never import the user's main script."""

    def __init__(self) -> None:
        self._pending_count = 0

    @cached_property
    def thread_count(self) -> int:
        from loky import cpu_count

        may_have_children = not multiprocessing.current_process().daemon
        return min(cpu_count(), MAX_PROCESSES) if may_have_children else 1

    @cached_property
    def _executor(self) -> Any:
        from loky import ProcessPoolExecutor

        single_thread_env = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        return ProcessPoolExecutor(self.thread_count, env=os.environ | single_thread_env)

    def submit[A, B](self, function: Callable[[A], B], shard: A) -> Callable[[], B]:
        from loky import BrokenProcessPool

        future = self._executor.submit(_run_shard, function, shard)
        self._pending_count += 1

        def wait_for_result() -> B:
            self._pending_count -= 1
            try:
                return future.result()  # type: ignore[no-any-return]
            except BrokenProcessPool as error:
                raise SensedriftError(
                    "A helper process was killed, perhaps for lack of memory. "
                    "LOKY_MAX_CPU_COUNT=1 runs without any."
                ) from error

        return wait_for_result

    def stop_if_idle(self) -> None:
        """Stop the processes to free their memory, unless a result is pending."""
        if not self._pending_count:
            self.stop()

    def stop(self) -> None:
        if executor := vars(self).pop("_executor", None):
            executor.shutdown(kill_workers=True)


def _run_shard[A, B](function: Callable[[A], B], shard: A) -> B:
    with raise_gc_threshold():
        return function(shard)


class Workers:
    def __init__(self, cluster: Pool | None = None) -> None:
        self.cluster, self.cores = cluster, ProcessPool()

    def map[A, B](
        self, function: Callable[[A], B], shards: Iterable[A], heavy: bool = False
    ) -> Iterator[B]:
        """Yield results in the order of ``shards``. Only ``heavy`` work starts local processes."""
        pool = self.cluster or (self.cores if heavy and self.cores.thread_count > 1 else None)
        if pool is None:
            yield from map(function, shards)
            return
        pending: deque[Callable[[], B]] = deque()
        for shard in shards:
            pending.append(pool.submit(function, shard))
            while len(pending) > PENDING_SHARDS_PER_THREAD * pool.thread_count:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()


@contextmanager
def open_workers(address: str | None) -> Iterator[Workers]:
    """Yield local workers, or those of the cluster at ``address``, with BLAS limited to one thread.

    Processes and the encoder's threads do the parallel work. BLAS threads busy-wait, and gain
    nothing on one word's small matrices.
    """
    workers = Workers()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1, "blas"))
        stack.callback(workers.cores.stop)
        if address is not None:
            require_extra("distributed", "cluster", "--cluster")
            from sensedrift.runtime.cluster import open_cluster

            workers.cluster = stack.enter_context(open_cluster(address))
        yield workers
