"""Networks in each precision that this machine has, and how near they come to its peak."""

import copy
import os
from functools import cache, partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import torch
from lightning_fabric import Fabric
from timing import heading, ratio_row, row, seconds
from torch.utils.flop_counter import FlopCounterMode

from viewsmith.nn.device import best_device, channels_last, uses_bf16
from viewsmith.training.logs import LossLog
from viewsmith.training.loop import Trainer
from viewsmith.training.recipe import Progress
from viewsmith.training.run import Run

DEVICE = best_device()
ON_GPU = DEVICE.type == "cuda"
PRECISIONS = ["bf16", "fp32"] if uses_bf16(DEVICE) else ["fp32"]


def ratio_heading():
    heading("A second", "Yardstick", *PRECISIONS)


def in_precision(precision, job):
    with patch.dict(os.environ, VIEWSMITH_PRECISION=precision):
        job()
    if ON_GPU:
        torch.cuda.synchronize()


def compare(title, count, plain, ours, rounds=3):
    """Return the times of ours."""
    jobs = [partial(in_precision, "fp32", plain), *(partial(in_precision, each, ours) for each in PRECISIONS)]
    ratio_row(title, count, *(times := seconds(*jobs, rounds=rounds * (5 if ON_GPU else 1))))
    return times[1:]


def plain_copy(network):
    """With PyTorch's own layers, in its usual memory order."""
    network = copy.deepcopy(network).to(memory_format=torch.contiguous_format)
    for layer, kind in product(network.modules(), (torch.nn.Conv2d, torch.nn.ConvTranspose2d, torch.nn.GroupNorm)):
        if isinstance(layer, kind):
            layer.__class__ = kind
    return network


def trainer_for(preset, seed=0):
    return Trainer(Run("benchmark", preset, Path(), seed=seed), Fabric(accelerator=DEVICE.type, devices=1))


def batch_for(trainer, step=0):
    size = trainer.run.preset.batch_size
    batch = trainer.batches.batch(step, range(step * size, (step + 1) * size))
    return {name: values.to(DEVICE) for name, values in batch.items()}


def take_step(trainer, batch, step=0):
    trainer.step(batch, Progress(step, 0), LossLog(None, 0))


def compare_training(title, trainer, batch, plain):
    step = partial(take_step, trainer, batch)
    times = compare(title, trainer.run.preset.batch_size, plain, step)
    shares = [_flops(each, step) / taken / _peak(each) for each, taken in zip(PRECISIONS, times, strict=True)]
    cells = (f"{share:.0%} of {_peak(each) / 1e9:.0f} GFLOP/s" for share, each in zip(shares, PRECISIONS, strict=True))
    row("Its share of the peak", "", *cells)


def _flops(precision, job):
    with FlopCounterMode(display=False) as counter:
        in_precision(precision, job)
    return counter.get_total_flops()


@cache
@torch.no_grad()
def _peak(precision):
    """Of a large convolution whose operands are already in that precision."""
    kind = {"bf16": torch.bfloat16, "fp32": torch.float32}[precision]
    layer = channels_last(torch.nn.Conv2d(256, 256, 3, padding=1, bias=False)).to(DEVICE, kind)
    maps = torch.rand(256 if ON_GPU else 4, 256, 64, 64).to(DEVICE, kind, memory_format=torch.channels_last)
    job = partial(layer, maps)
    return _flops(precision, job) / seconds(partial(in_precision, precision, job), rounds=9)[0]
