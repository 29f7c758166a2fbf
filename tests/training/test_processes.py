"""Runs in real processes: killed, interrupted, and split over ranks."""

import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from viewsmith.files.tensors import read_tensors

# Each rank draws noise of its own, so runs are compared over ranks without any.
WITHOUT_NOISE = "import torch; torch.randn = torch.zeros; torch.randn_like = torch.zeros_like; "
MAIN = "from viewsmith.cli.main import main; main()"
# Dies half way through writing the third checkpoint.
KILLED_IN_A_SAVE = """import os, signal
calls = iter(range(99))
def fsync(file):
    if next(calls) == 6:
        os.ftruncate(file, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = fsync
"""


def start(arguments, folder, prelude="", **environment):
    line = [sys.executable, "-c", prelude + MAIN, "train", "-o", folder, "--checkpoint-every", 2, *arguments]
    environment = os.environ | {"OMP_NUM_THREADS": "1"} | environment
    return subprocess.Popen(list(map(str, line)), env=environment, stderr=subprocess.PIPE, text=True)


def finish(process, status=0):
    _, errors = process.communicate(timeout=200)
    assert process.returncode == status, errors
    return errors


def wait_for_checkpoint(process, folder, step):
    while not any(path.name >= f"checkpoint-{step:09}" for path in folder.glob("checkpoint-*")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def state(folder):
    return read_tensors(max(folder.glob("checkpoint-*")), "checkpoint", 1)[1]


@pytest.mark.parametrize(("name", "number"), [("bridgegan", signal.SIGINT), ("gqn", signal.SIGTERM)])
def test_a_killed_or_stopped_run_ends_bit_for_bit_the_same(tmp_path, tiny, name, number):
    arguments, hurt = ["--steps", 40, *tiny[name]], tmp_path / "hurt"
    whole = start(arguments, tmp_path / "whole")
    finish(start(arguments, hurt, KILLED_IN_A_SAVE), -signal.SIGKILL)
    assert list(hurt.glob(".partial*"))

    process = start(arguments, hurt)
    wait_for_checkpoint(process, hurt, 8)
    process.send_signal(number)
    stopped_at = int(finish(process, 130).split("Stopped after step ")[1].split(";")[0])
    assert (hurt / f"checkpoint-{stopped_at:09}.safetensors").exists()

    assert f"after step {stopped_at}" in finish(start(arguments, hurt))
    finish(whole)
    wanted, got = state(tmp_path / "whole"), state(hurt)
    assert wanted.keys() == got.keys()
    assert all(np.array_equal(wanted[key], got[key]) for key in wanted)


def two_ranks(arguments, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    shared |= {"TORCHELASTIC_RUN_ID": "test", "GROUP_RANK": "0", "GLOO_SOCKET_IFNAME": "lo"}
    for process in [start(arguments, folder, WITHOUT_NOISE, RANK=rank, LOCAL_RANK=rank, **shared) for rank in "01"]:
        finish(process)


def assert_same_gradients(first, second):
    """Adam's first moment is a running mean of the gradients, where its weights would hide their scale."""
    first, second = state(first), state(second)
    assert first.keys() == second.keys()
    for optimiser in {key.split("/")[1] for key in first if key.startswith("optimiser/")}:
        keys = [key for key in first if key.startswith(f"optimiser/{optimiser}/") and key.endswith("exp_avg")]
        wanted, got = (np.concatenate([moments[key].ravel() for key in keys]) for moments in (first, second))
        assert np.linalg.norm(got - wanted) < 0.02 * np.linalg.norm(wanted)


@pytest.fixture
def one_rank(command, monkeypatch):
    import torch

    monkeypatch.setattr(torch, "randn", torch.zeros)
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    return lambda arguments, folder: command("train", "-o", folder, *arguments)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_ranks_match_one_in_feature_matching_and_resume(tmp_path, tiny, one_rank):
    arguments = ["--steps", 4, *tiny["gaqn"], "adversary.feature_matching=1e6"]
    one_rank(arguments, tmp_path / "one")
    two_ranks(arguments, tmp_path / "two")
    assert_same_gradients(tmp_path / "one", tmp_path / "two")
    max(tmp_path.glob("two/checkpoint-*")).unlink()
    two_ranks(arguments, tmp_path / "two")
    assert_same_gradients(tmp_path / "one", tmp_path / "two")


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_ranks_match_one_with_unused_parameters(tmp_path, tiny, one_rank):
    arguments = ["--steps", 3, *tiny["bridgegan"], "weights.cycle=0", "network.shortcuts=true"]
    one_rank(arguments, tmp_path / "one")
    two_ranks(arguments, tmp_path / "two")
    assert_same_gradients(tmp_path / "one", tmp_path / "two")


@pytest.mark.parametrize(
    ("name", "more"),
    [("bridgegan", ["learning_rate=1.0e-8", "discriminator_rate=0.03"]), ("gaqn", ["adversary.feature_matching=0"])],
)
def test_accumulation_matches_a_whole_batch(tmp_path, tiny, one_rank, name, more):
    for parts in 1, 2:
        one_rank(["--steps", 3, *tiny[name], *more, f"accumulate={parts}"], tmp_path / str(parts))
    assert_same_gradients(tmp_path / "1", tmp_path / "2")
