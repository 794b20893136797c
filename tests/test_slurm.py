"""The resources that Slurm jobs request. ``sbatch`` is a stub that saves the script and fails."""

import os
import re
import socket

import dask.config
import dask_jobqueue  # noqa: F401  Registers its defaults in Dask's configuration.
import pytest

from sensedrift import InputError
from sensedrift.runtime.cluster import open_cluster


@pytest.fixture
def get_job_script(tmp_path, monkeypatch):
    (tmp_path / "sbatch").write_text("#!/bin/sh\ncat > job.sh; exit 1\n")
    (tmp_path / "sbatch").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))

    def get_script(**settings):
        config = {f"jobqueue.slurm.{name}": value for name, value in settings.items()}
        with (
            dask.config.set({"jobqueue.slurm.interface": loopback, **config}),
            pytest.raises(InputError, match="Slurm refuses"),
            open_cluster("slurm"),
        ):
            pass
        return (tmp_path / "job.sh").read_text()

    return get_script


def test_an_unset_walltime_is_twelve_hours(get_job_script):
    assert "#SBATCH -t 12:00:00" in get_job_script()


@pytest.mark.parametrize("walltime", ["00:30:00", "04:00:00"])
def test_a_walltime_set_in_python_is_kept(get_job_script, walltime):
    assert f"#SBATCH -t {walltime}" in get_job_script(walltime=walltime)


def test_a_walltime_from_the_environment_is_kept(get_job_script):
    dask.config.refresh(config := {}, env={"DASK_JOBQUEUE__SLURM__WALLTIME": "00:30:00"})
    assert "#SBATCH -t 00:30:00" in get_job_script(walltime=config["jobqueue"]["slurm"]["walltime"])


@pytest.mark.parametrize(
    ("settings", "workers", "threads", "memory"),
    [
        ({}, 2, 2, "8G"),
        ({"cores": 1}, 1, 1, "8G"),
        ({"cores": 16}, 8, 2, "30G"),
        ({"cores": 16, "memory": "8GB"}, 2, 8, "8G"),
        ({"cores": 16, "memory": "20GB"}, 4, 4, "19G"),
        ({"cores": 16, "job_mem": 8000}, 2, 8, "8000"),
        ({"memory": "4GB"}, 1, 4, "4G"),
        ({"processes": 4}, 4, 1, "15G"),
        ({"processes": 4, "memory": "8GB"}, 4, 1, "8G"),
    ],
    ids=str,
)
def test_workers_fit_the_memory_of_their_job(get_job_script, settings, workers, threads, memory):
    script = get_job_script(**settings)
    counts = dict(re.findall(r"--(nworkers|nthreads) (\d+)", script))
    assert (int(counts.get("nworkers", 1)), int(counts["nthreads"])) == (workers, threads)
    assert f"#SBATCH --mem={memory}\n" in script
