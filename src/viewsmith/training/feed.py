"""Batches in the order of a run's steps, split over ranks."""

import itertools
import os
import signal
import sys
from collections.abc import Generator
from contextlib import nullcontext

import cv2
import torch
from torch.utils.data import DataLoader, Dataset

from viewsmith.errors import InputError
from viewsmith.files.ahead import one_opencv_thread
from viewsmith.training.recipe import Batch, Batches

MOST_WORKERS = 12


class Feed(Dataset[Batch | InputError]):
    def __init__(self, batches: Batches, batch_size: int, rank: int, ranks: int) -> None:
        self.batches, self.batch_size, self.rank, self.share = batches, batch_size, rank, batch_size // ranks

    def __getitem__(self, step: int) -> Batch | InputError:
        first = step * self.batch_size + self.rank * self.share
        try:
            return self.batches.batch(step, range(first, first + self.share))
        except InputError as error:
            return error  # raised in a worker, it would come back wrapped in a traceback

    def from_step(self, step: int, device: torch.device) -> Generator[Batch]:
        workers = _workers(device)
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=itertools.count(step),
            num_workers=workers,
            pin_memory=device.type == "cuda",
            worker_init_fn=_outlive_stop_requests,
            # Python's default, a fork server, would run a user's script again in every worker.
            multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
        )
        # A worker that is forked while OpenCV has threads crashes when it first tells them to stop.
        with one_opencv_thread() if workers else nullcontext():
            for batch in loader:
                if isinstance(batch, InputError):
                    raise batch
                yield {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}


def _workers(device: torch.device) -> int:
    if device.type == "cpu":  # they would only take the cores from the network
        return 0
    # OpenCV's count, unlike Python's, is of the cores that a scheduler or container allows.
    cores = cv2.getNumberOfCPUs() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return min(max(cores - 1, 1), MOST_WORKERS)


def _outlive_stop_requests(_: int) -> None:
    """A scheduler signals every process of a job, and a dead worker would keep the run from saving."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
