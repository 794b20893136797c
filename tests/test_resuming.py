"""Interrupted work, local or on a cluster, gives the same result when resumed."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time

import dask.config
import dask_jobqueue  # noqa: F401  Registers the config defaults that tests override.
import pytest
from distributed import Client, LocalCluster, Security
from pandas.testing import assert_frame_equal

import sensedrift
from samples import SMALL_MODEL, make_texts
from sensedrift.analysis import reader, scoring
from sensedrift.analysis.search import screening
from sensedrift.encoder import cached
from sensedrift.indexing import build
from sensedrift.results import basis_files
from sensedrift.runtime import cluster as clusters
from sensedrift.runtime import disk_store
from sensedrift.runtime.workers import open_workers

OPTIONS = {"words": "crane,mill", "split": 1900, "model": SMALL_MODEL, "method": "prt"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    for year in range(1840, 1960, 10):
        texts = make_texts("crane", [15] if year < 1900 else [0, 15], year) + make_texts(
            "mill", [15], year
        )
        (directory / f"{year}.txt").write_text(" ".join(texts))
    return directory


@pytest.fixture(scope="module")
def expected(corpus):
    return sensedrift.compare(corpus, **OPTIONS)


def create_local_cluster(workers, threads=1, **options):
    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    return LocalCluster(n_workers=workers, threads_per_worker=threads, **local, **options)


def assert_results_equal(result, expected):
    columns = ["word", "period", "document", "text", "start", "end", "sense"]
    assert_frame_equal(result.usages[columns], expected.usages[columns])
    assert_frame_equal(result.changes, expected.changes, atol=1e-3)


def test_a_killed_run_resumes(corpus, expected, empty_cache, monkeypatch):
    script = f"""
import os, sensedrift
from sensedrift.encoder import cached
cached.SAVE_INTERVAL_SECONDS, put, saved = 0, cached.Cache.put, []
def put_and_die(cache, entries):
    put(cache, entries)
    saved.append(cache.path.stem)
    if saved.count("vectors") == 6:
        os.kill(os.getpid(), 9)
cached.Cache.put = put_and_die
sensedrift.compare({str(corpus)!r}, **{OPTIONS!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert (empty_cache / "vectors.sensedrift-cache").stat().st_size > 20_000
    assert_results_equal(sensedrift.compare(corpus, **OPTIONS), expected)
    monkeypatch.setattr(cached, "load_transformer", lambda _: pytest.fail("encoded again"))
    assert (
        len(
            sensedrift.compare(
                corpus, **OPTIONS | {"method": "apd", "split": 1890, "max_uses": 60}
            ).changes
        )
        == 2
    )


def test_cluster_result_is_unchanged_when_a_worker_is_killed(
    corpus, expected, empty_cache, monkeypatch
):
    monkeypatch.setattr(build, "SHARD_SIZE", 4000)
    monkeypatch.setattr(cached, "TEXTS_PER_SHARD", 32)
    with create_local_cluster(2) as cluster, Client(cluster) as client:
        address, process = next(iter(client.run(os.getpid).items()))
        killed = []

        def kill_while_encoding():
            deadline = time.monotonic() + 120
            while time.monotonic() < deadline and not killed:
                if (empty_cache / "senses.sensedrift-cache").exists() and client.processing().get(
                    address
                ):
                    os.kill(process, signal.SIGKILL)
                    killed.append(process)
                time.sleep(0.02)

        threading.Thread(target=kill_while_encoding, daemon=True).start()
        result = sensedrift.compare(corpus, cluster=cluster.scheduler_address, **OPTIONS)
    assert killed
    assert_results_equal(result, expected)


def test_search_statistics_are_computed_on_the_cluster(corpus, monkeypatch):
    options = {"split": 1900, "model": "fast"}
    expected = sensedrift.compare(corpus, **options)
    with create_local_cluster(1, threads=2) as cluster:
        for module, name in (scoring.TableBuilder, "add"), (screening, "_screen_word"):
            monkeypatch.setattr(
                module, name, lambda *_: pytest.fail("computed in the client process")
            )
        assert_results_equal(
            sensedrift.compare(corpus, cluster=cluster.scheduler_address, **options), expected
        )
        with open_workers(cluster.scheduler_address) as workers:
            assert workers.cluster.thread_count == 2


def test_scheduler_without_workers_raises(corpus, monkeypatch):
    monkeypatch.setattr(clusters, "NO_WORKER_TIMEOUT", 3.0)
    with (
        create_local_cluster(0) as cluster,
        pytest.raises(sensedrift.SensedriftError, match="no workers"),
    ):
        sensedrift.inspect(corpus, split=1900, cluster=cluster.scheduler_address)


def test_task_that_kills_its_worker_raises():
    with (
        create_local_cluster(1, scheduler_kwargs={"allowed_failures": 0}) as cluster,
        open_workers(cluster.scheduler_address) as workers,
        pytest.raises(sensedrift.SensedriftError, match="killed every worker"),
    ):
        list(workers.map(os._exit, [1]))


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Stubs of Slurm's commands that run each job locally."""
    scripts = {
        "sbatch": """[ "$1" = --test-only ] && exit
            cp "$1" job.sh; setsid bash job.sh >job.log 2>&1 </dev/null & echo $!""",
        "scancel": 'kill -- "-$1"',
        "squeue": 'ps -o pid= -p "$3"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    with dask.config.set({"jobqueue.slurm.interface": loopback, "jobqueue.slurm.cores": 1}):
        yield tmp_path


def test_slurm_jobs_start_and_reject_unauthenticated_clients(slurm):
    with open_workers("slurm:1") as workers:
        assert list(workers.map(abs, [-1, -2])) == [1, 2]
        client = workers.cluster.client
        addresses = [client.scheduler.address, *client.nthreads()]
        assert all(address.startswith("tls://127.0.0.1") for address in addresses)
        assert client.run(lambda dask_worker: dask_worker.memory_manager.memory_limit) == {
            addresses[1]: None
        }
        with pytest.raises(OSError):
            Client(addresses[0], security=Security.temporary(), timeout=2, set_as_default=False)
    assert "--cpus-per-task=1" in (slurm / "job.sh").read_text()


@pytest.mark.parametrize(
    ("sbatch", "message"),
    [("echo 'invalid account' >&2; exit 1", "invalid account"), ("echo 4194399", "no workers")],
)
def test_slurm_jobs_that_never_start_raise(slurm, monkeypatch, sbatch, message):
    monkeypatch.setattr(clusters, "NO_WORKER_TIMEOUT", 3.0)
    (slurm / "sbatch").write_text(f"#!/bin/bash\n{sbatch}\n")
    (slurm / "scancel").write_text("#!/bin/bash\n")
    with pytest.raises(sensedrift.SensedriftError, match=message), open_workers("slurm") as workers:
        list(workers.map(abs, [-1]))


def test_run_spilled_to_disk_is_unchanged_and_can_be_saved(corpus, expected, monkeypatch, tmp_path):
    for module, name in (
        (reader, "MAX_USAGES_IN_MEMORY"),
        (disk_store, "MAX_IN_MEMORY_BYTES"),
        (basis_files, "_ROW_GROUP_SIZE"),
    ):
        monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(reader, "CHUNK_SIZE", 70)
    result = sensedrift.compare(corpus, out=tmp_path, **OPTIONS)
    for actual in result, sensedrift.load(tmp_path), pickle.loads(pickle.dumps(result)):
        assert_frame_equal(actual.usages[["id", "sense"]], expected.usages[["id", "sense"]])
        assert (actual.vectors() == expected.vectors()).all()
        assert actual.basis.words["mill"].rows == expected.basis.words["mill"].rows
