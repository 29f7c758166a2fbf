"""What the loop needs to know of a model, and nothing more."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Protocol

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass as checked_dataclass
from torch import Tensor, nn
from torch.optim import Optimizer

from viewsmith.nn.stored import StoredModel

Batch = dict[str, Tensor]
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Progress:
    step: int
    fraction: float
    """How much of the run is done, by steps or by time."""

    def warm_cosine(self, warm_steps: int = 50, floor: float = 0.02) -> float:
        """A learning-rate factor that suits a run of any length."""
        decay = floor + (1 - floor) * (1 + math.cos(math.pi * self.fraction)) / 2
        return min(1, (self.step + 1) / warm_steps) * decay


@dataclass(frozen=True)
class Update:
    """One step of one optimiser on the sum of `losses`. No other optimiser's parameters get gradients."""

    optimiser: str
    losses: dict[str, Tensor]
    figures: dict[str, Tensor] = field(default_factory=dict)
    """Logged, but not minimised."""
    keep_graph: bool = False
    """Set where a later update of this step goes back through the same forward pass."""


class Batches(Protocol):
    def batch(self, step: int, samples: Sequence[int]) -> Batch:
        """Return the run's samples with these numbers, as a pure function of them, the step and the seed."""


class Recipe(nn.Module, ABC):
    """Owns a model, whatever else its training needs (discriminators, loss networks), and its losses."""

    model: StoredModel

    @abstractmethod
    def optimisers(self) -> dict[str, Optimizer]: ...

    @abstractmethod
    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        """Yield this step's updates in order; each is applied before the next is asked for."""

    @abstractmethod
    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        """Return batches of RGB pictures of one height, shown side by side; the last is `model`'s own."""

    def rate_factor(self, progress: Progress) -> float:
        """What every optimiser's learning rate is multiplied by."""
        return 1.0


@checked_dataclass(frozen=True, kw_only=True, config=STRICT)
class Preset(ABC):
    """The settings of a kind of training. Subclasses add their own; `--set` reaches every field."""

    kind: ClassVar[str]
    steps: int = Field(gt=0)
    """The run's length, where the user gives none."""
    batch_size: int = Field(gt=0)
    """Over all ranks together."""
    average_decay: float = Field(default=0.999, ge=0, lt=1)
    clip_gradients: float | None = Field(default=None, gt=0)

    @abstractmethod
    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        """With no `data`, train on procedural scenes."""
