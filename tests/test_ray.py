"""`index --ray` on a cluster of this machine alone."""

import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub.constants import HF_HOME

from interrolang import Agent, InterroLangError
from interrolang.indexing import cluster
from interrolang.indexing.filling import fill_cache
from interrolang.indexing.jobs import Source, compute, jobs_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the test finds Ray's workers in /proc")
ROWS = [{"premise": f"film number {at}", "hypothesis": "so " * (at % 40) + "good"} for at in range(6000)]


@pytest.fixture(scope="module")
def head():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Not under pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On Linux too, this keeps Ray on loopback.
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        # Without this file, Ray asks the cloud providers' metadata services where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0")
        options = f"--head --block --node-ip-address=127.0.0.1 --port={port} --num-cpus=2 --num-gpus=0"
        options += f" --disable-usage-stats --include-dashboard=false --object-store-memory=200000000 --temp-dir={home}"
        process = subprocess.Popen(
            [Path(sys.executable).with_name("ray"), "start", *options.split()],
            env={**os.environ, "HOME": home, "HF_HOME": HF_HOME, "PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        assert any("Ray runtime started" in line for line in process.stdout)
        yield f"127.0.0.1:{port}", home
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def busy_workers(home):
    """Only those of this test's cluster."""
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            is_worker = re.match(rb"ray::MapWorker.*\.submit", (folder / "cmdline").read_bytes())
            if is_worker and home.encode() in (folder / "maps").read_bytes() + os.fsencode((folder / "fd/1").resolve()):
                yield int(folder.name)
        except OSError:
            continue


def test_with_a_worker_killed_the_results_equal_one_processs(head, tiny_folder, tmp_path, monkeypatch):
    (address, home), killed, ended = head, [], threading.Event()

    def kill_a_worker_in_mid_task():
        while not killed and not ended.wait(0.1):
            killed.extend(list(busy_workers(home))[:1])
        for pid in killed:
            os.kill(pid, signal.SIGKILL)

    def workspace(cache):
        monkeypatch.setenv("INTERROLANG_CACHE", str(tmp_path / cache))
        return Agent(tiny_folder, ROWS, similarity_model=str(tiny_folder)).workspace

    threading.Thread(target=kill_a_worker_in_mid_task, daemon=True).start()
    assert "6,000 texts" in fill_cache(workspace("on ray"), address)
    ended.set()
    assert killed
    fill_cache(workspace("here"))
    results = []
    for cache in ("on ray", "here"):
        stored = workspace(cache)
        assert [stored.count_unread(reader, stored.all_rows) for reader in ("model", "sentence_encoder")] == [0, 0]
        results.append(np.hstack([compute(job.model, job.keys) for job in jobs_of(stored)]))
    assert np.abs(results[0] - results[1]).max() < 1e-6 < results[0].std(axis=0).min()


def test_a_worker_with_another_model_refuses(tiny_folder):
    source, texts = Source(str(tiny_folder), is_encoder=False), [("a film",)]
    worker = cluster._Worker(source, texts, source.load().try_out(texts) + 0.01)
    assert "same revision" in worker({"number": 0})["problem"]


def test_a_cluster_that_is_not_there_is_named(tiny_folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with pytest.raises(InterroLangError, match=f"Cannot reach a Ray cluster at {address}: .*refused"):
        fill_cache(Agent(tiny_folder, ROWS[:3]).workspace, address)
