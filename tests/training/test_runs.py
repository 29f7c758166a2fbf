import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from filelock import FileLock

from viewsmith.bird.bridgegan.recipe import BridgePreset
from viewsmith.errors import InputError
from viewsmith.files.models import read_model
from viewsmith.files.tensors import read_tensors, write_tensors
from viewsmith.novel.gqn.recipe import GQNRecipe
from viewsmith.presets import PRESETS
from viewsmith.training.logs import write_preview

KEPT = Path(__file__).parent / "format_1"
SMALL_GRID = ["network.grid.far_m=20", "network.grid.side_m=8", "network.grid.resolution_m=0.5"]


def losses(run):
    return [json.loads(line) for line in (run / "losses.jsonl").read_text().splitlines()]


def same_weights(first, second, within=0):
    first, second = (read_model(run).weights for run in (first, second))
    return all(np.allclose(first[name], second[name], rtol=0, atol=within) for name in first)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_takes_two_steps(command, tmp_path, pairs, rooms, name):
    more = ["--set", "batch_size=1"]
    if isinstance(PRESETS[name], BridgePreset):
        more = ["--data", pairs, *more, *SMALL_GRID, "discriminator_width=4"]
        more += [] if name in ("bridgegan", "bridgegan-small") else ["network.width=4", "network.halvings=3"]
    elif name not in ("lift", "sweep"):
        more = ["--data", rooms, *more, "most_views=1", *([] if name.endswith("small") else ["network.steps=2"])]
    assert command("train", name, "-o", tmp_path, "--steps", 2, *more).status == 0
    [log] = losses(tmp_path)
    assert log["step"] == 2
    assert np.isfinite(list(log.values())).all()
    assert read_model(tmp_path).training["preset"] == name
    assert len(list(tmp_path.glob("pictures/*.jpg"))) == 1


@pytest.mark.parametrize(("name", "loss"), [("bridgegan", "identity"), ("gaqn", "squared_error")])
def test_training_lowers_the_loss_and_the_model_can_be_scored(command, tmp_path, tiny, name, loss):
    assert (
        command(
            "train", *tiny[name], "learning_rate=0.005", "-o", tmp_path, "--steps", 30, "--checkpoint-every", 10
        ).status
        == 0
    )
    assert losses(tmp_path)[-1][loss] < 0.8 * losses(tmp_path)[0][loss]
    assert len(list(tmp_path.glob("checkpoint-*"))) == 2
    report = json.loads(command("eval", tmp_path, "--data", tiny[name][2], "--lpips", "none", "--json").out)
    assert report["samples"] == 2
    assert {"model", "flat" if name == "bridgegan" else "nearest view"} < set(report["scores"])


@pytest.mark.parametrize("name", ["bridgegan", "gaqn"])
def test_bf16_training_is_close_to_fp32(command, tmp_path, tiny, monkeypatch, name):
    for precision in "fp32", "bf16":
        monkeypatch.setenv("VIEWSMITH_PRECISION", precision)
        assert command("train", *tiny[name], "-o", tmp_path / precision, "--steps", 1).status == 0
    exact, rough = (losses(tmp_path / precision)[0] | {"seconds": 0} for precision in ("fp32", "bf16"))
    assert rough != exact
    assert rough == pytest.approx(exact, rel=0.15)


def test_minutes_set_the_length(command, tmp_path, tiny):
    assert command("train", *tiny["gqn"], "-o", tmp_path, "--minutes", 0.005).status == 0
    assert losses(tmp_path)[-1]["seconds"] >= 0.3


def test_a_damaged_checkpoint_is_named_and_the_one_before_is_used(command, tmp_path, tiny):
    train = "train", *tiny["gaqn"], "--steps", 4, "--checkpoint-every", 2, "-o"
    for run in "whole", "hurt":
        command(*train, tmp_path / run)
    last = tmp_path / "hurt" / "checkpoint-000000004.safetensors"
    for damaged in last.read_bytes()[:-3], last.read_bytes()[:-3] + b"bad":
        last.write_bytes(damaged)
        (tmp_path / "hurt" / "model.safetensors").unlink()
        result = command(*train, tmp_path / "hurt")
        assert f"{last} is damaged" in result.err
        assert "after step 2" in result.err
        assert same_weights(tmp_path / "whole", tmp_path / "hurt")
    assert [line["step"] for line in losses(tmp_path / "hurt")] == [2, 4]


def test_a_full_disk_leaves_the_last_checkpoint(command, tmp_path, tiny, monkeypatch):
    train, syncs = ("train", *tiny["gqn"], "--steps", 4, "--checkpoint-every", 2, "-o", tmp_path), iter(range(99))

    def fill_up(_):
        if next(syncs) >= 3:  # after the settings, a checkpoint and a model
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        result = command(*train)
    assert (result.status, "No space left" in result.err) == (2, True)
    assert not list(tmp_path.glob(".partial*"))
    assert "after step 2" in command(*train).err


def test_other_settings_and_a_second_process_are_refused(command, refused, tmp_path, tiny):
    train = "train", "-o", tmp_path, "--steps", 1, *tiny["gqn"]
    assert command(*train).status == 0
    refused("sigma was 2.0, now 1.0", *train, "sigma=1")
    with FileLock(tmp_path / ".lock"):
        refused("another process", *train)


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("did you mean gaqn-small", ["gaqn-smal"]),
        ("did you mean batch_size", ["gqn", "--set", "batchsize=3"]),
        ("batch_size: Input should be greater than 0", ["gqn", "--set", "batch_size=0"]),
        ("not both", ["gqn", "--steps", 1, "--minutes", 1]),
        ("nowhere", ["gqn", "--data", "nowhere"]),
        ("nowhere", ["bridgegan-small", "--data", "nowhere"]),
        ("a gqn model is needed", ["gqn-small", "--from", "lift"]),
    ],
)
def test_mistakes_leave_no_run(refused, tmp_path, words, arguments):
    refused(words, "train", "-o", tmp_path / "run", *arguments)


def test_a_non_finite_loss_never_reaches_the_weights(command, tmp_path, tiny, monkeypatch):
    real = GQNRecipe.updates

    def poisoned(self, batch, progress):
        return real(self, batch | {"targets": batch["targets"] * (np.nan if progress.step else 1)}, progress)

    monkeypatch.setattr(GQNRecipe, "updates", poisoned)
    result = command("train", *tiny["gqn"], "-o", tmp_path, "--steps", 50, "--checkpoint-every", 10)
    assert (result.status, "diverged" in result.err) == (2, True)
    assert all(np.isfinite(weights).all() for weights in read_model(tmp_path).weights.values())


def test_a_short_run_that_diverges_says_so_and_leaves_no_model(command, tmp_path, tiny):
    result = command("train", *tiny["gqn"], "learning_rate=1.0e+12", "-o", tmp_path, "--steps", 2)
    assert (result.status, "diverged" in result.err, list(tmp_path.glob("*.safetensors"))) == (2, True, [])


def test_a_finished_model_is_written_again_but_never_trained_over(command, refused, tmp_path, tiny):
    train, model = ("train", *tiny["bridgegan"], "-o", tmp_path, "--steps", 1), tmp_path / "model.safetensors"
    command(*train)
    model.unlink()
    assert (command(*train).status, model.exists()) == (0, True)
    refused("pair_camera was None, now set", *train, "--pitch", 20)
    next(tmp_path.glob("checkpoint-*")).unlink()
    refused("no checkpoint", *train)


def test_a_collapse_is_reported(tmp_path, capsys):
    for pictures, expected in (torch.rand(3, 3, 8, 8), False), (torch.rand(1, 3, 8, 8).expand(3, -1, -1, -1), True):
        write_preview(tmp_path / "grid.jpg", [pictures], watch_collapse=True)
        assert ("collapsed" in capsys.readouterr().err) is expected


def test_files_of_format_1_still_open(command, tmp_path):
    """These were written by the first release, and must never be written again."""
    for path in KEPT.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    assert json.loads(command("eval", tmp_path, "--count", 1, "--json").out)["scores"]["model"]["psnr"] > 0
    settings = (
        "network.encoder=pyramid network.encoder_width=8 network.steps=1 network.hidden=1 network.kernel=3 batch_size=1"
    )
    assert "after step 1" in command("train", "gqn", "-o", tmp_path, "--steps", 2, "--set", *settings.split()).err
    assert same_weights(tmp_path, KEPT, within=2e-3)


def test_a_newer_format_is_refused(tmp_path):
    write_tensors(tmp_path / "new", "model", 2, {}, {"weight": np.zeros(1)})
    with pytest.raises(InputError, match="newer viewsmith"):
        read_tensors(tmp_path / "new", "model", 1)
