"""Runs in real processes: killed, interrupted, and split over ranks."""

import os
import signal
import socket
import sys
import time

import numpy as np
import pytest
from command_process import CommandProcess, killed_in_the_third_save, without_noise

from viewsmith.files.tensors import read_tensors


def start(arguments, folder, prepare=None, **environment):
    return CommandProcess("train", "-o", folder, "--checkpoint-every", 2, *arguments, prepare=prepare, **environment)


def signal_after_step(running, folder, step, number):
    while not any(path.name >= f"checkpoint-{step:09}" for path in folder.glob("checkpoint-*")):
        assert running.process.is_alive(), running.finish()
        time.sleep(0.002)
    os.kill(running.process.pid, number)


def state(folder):
    return read_tensors(max(folder.glob("checkpoint-*")), "checkpoint", 1)[1]


@pytest.mark.parametrize(("name", "number"), [("bridgegan", signal.SIGINT), ("gqn", signal.SIGTERM)])
def test_a_killed_or_stopped_run_ends_bit_for_bit_the_same(tmp_path, tiny, name, number):
    arguments, hurt = ["--steps", 40, *tiny[name]], tmp_path / "hurt"
    whole = start(arguments, tmp_path / "whole")
    start(arguments, hurt, killed_in_the_third_save).finish(-signal.SIGKILL)
    assert list(hurt.glob(".partial*"))

    signal_after_step(running := start(arguments, hurt), hurt, 8, signal.SIGKILL)
    running.finish(-signal.SIGKILL)

    signal_after_step(running := start(arguments, hurt), hurt, 20, number)
    stopped_at = int(running.finish(130).split("Stopped after step ")[1].split(";")[0])
    assert f"after step {stopped_at}" in start(arguments, hurt).finish()
    whole.finish()
    wanted, got = state(tmp_path / "whole"), state(hurt)
    assert wanted.keys() == got.keys()
    assert all(np.array_equal(wanted[key], got[key]) for key in wanted)


def two_ranks(arguments, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    shared |= {"TORCHELASTIC_RUN_ID": "test", "GROUP_RANK": "0", "GLOO_SOCKET_IFNAME": "lo"}
    for process in [start(arguments, folder, without_noise, RANK=rank, LOCAL_RANK=rank, **shared) for rank in "01"]:
        process.finish()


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
    without_noise(monkeypatch.setattr)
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
