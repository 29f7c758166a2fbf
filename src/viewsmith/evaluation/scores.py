"""Scores of a model and its baselines on the same samples."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import Tensor


@dataclass
class Scores:
    data: str
    values: dict[str, dict[str, list[float]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    """For each entry and metric, one value a sample."""

    def add(self, entry: str, **metrics: Tensor) -> None:
        for metric, values in metrics.items():
            self.values[entry][metric] += values.tolist()

    def to_json(self) -> dict[str, Any]:
        samples = max(len(values) for metrics in self.values.values() for values in metrics.values())
        means = {
            entry: {metric: round(float(np.mean(values)), 4) for metric, values in metrics.items()}
            for entry, metrics in self.values.items()
        }
        return {"data": self.data, "samples": samples, "scores": means}

    def table(self) -> str:
        report = self.to_json()
        metrics = list(dict.fromkeys(metric for means in report["scores"].values() for metric in means))
        rows = [["", *metrics]]
        rows += [
            [entry, *(f"{means[metric]:.5g}" if metric in means else "" for metric in metrics)]
            for entry, means in report["scores"].items()
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
        return "\n".join([f"{report['samples']} samples of {self.data}", *lines])
