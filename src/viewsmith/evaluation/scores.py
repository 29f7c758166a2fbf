"""Scores of a model and its baselines on the same samples."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

RESAMPLES = 2000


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
        return f"{report['samples']} samples of {self.data}\n{text_table(rows)}"


def text_table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows
    )


class Estimate(TypedDict):
    """A mean, and its 95% interval. One value gives no interval."""

    mean: float
    low: float | None
    high: float | None


def bootstrap(values: ArrayLike) -> Estimate:
    """The percentile bootstrap, with the same resamples every time."""
    values, rng = np.asarray(values, float), np.random.default_rng(0)
    mean = round(float(values.mean()), 5)
    if len(values) < 2:
        return Estimate(mean=mean, low=None, high=None)
    means = values[rng.integers(len(values), size=(RESAMPLES, len(values)))].mean(axis=1)
    low, high = np.percentile(means, (2.5, 97.5)).round(5).tolist()
    return Estimate(mean=mean, low=low, high=high)


def estimate_text(estimate: Estimate, form: str) -> tuple[str, str]:
    """Return the mean and the interval, in a format such as ".3f"."""
    low, high = estimate["low"], estimate["high"]
    return f"{estimate['mean']:{form}}", "" if low is None else f"{low:{form}} to {high:{form}}"
