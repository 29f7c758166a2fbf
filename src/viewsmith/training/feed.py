"""Batches in the order of a run's steps, split over ranks."""

import itertools
import os
from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader, Dataset

from viewsmith.training.recipe import Batch, Batches

MOST_WORKERS = 12


class Feed(Dataset[Batch]):
    def __init__(self, batches: Batches, batch_size: int, rank: int, ranks: int) -> None:
        self.batches, self.batch_size, self.rank, self.share = batches, batch_size, rank, batch_size // ranks

    def __getitem__(self, step: int) -> Batch:
        first = step * self.batch_size + self.rank * self.share
        return self.batches.batch(step, range(first, first + self.share))

    def from_step(self, step: int, device: torch.device) -> Iterator[Batch]:
        # On a CPU, workers would only take the cores from the network.
        ranks_here = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
        workers = 0 if device.type == "cpu" else min(max((os.cpu_count() or 1) // ranks_here - 1, 1), MOST_WORKERS)
        loader = DataLoader(
            self, batch_size=None, sampler=itertools.count(step), num_workers=workers, pin_memory=workers > 0
        )
        for batch in loader:
            yield {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
