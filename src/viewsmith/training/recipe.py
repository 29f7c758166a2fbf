"""What the loop needs to know of a model, and nothing more."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar, Protocol

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.optim import Optimizer

from viewsmith.files.models import ModelFile
from viewsmith.nn.stored import StoredModel, settings

Batch = dict[str, Tensor]
WARM_UP_STEPS = 50


@dataclass(frozen=True)
class Progress:
    step: int
    fraction: float
    """How much of the run is done, by steps or by time."""

    def warmth(self) -> float:
        return min(1, (self.step + 1) / WARM_UP_STEPS)

    def warm_decay(self) -> float:
        """A learning-rate factor that suits a run of any length."""
        return self.warmth() * max(1 - self.fraction, 0.02)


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
    headline: ClassVar[tuple[str, ...]]
    """The losses or figures that the progress bar shows."""
    mean_over_ranks: Callable[[Tensor], Tensor]
    """Set by the loop, for losses on statistics of the whole batch. No gradient passes through it."""

    @abstractmethod
    def optimisers(self) -> dict[str, Optimizer]: ...

    @abstractmethod
    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        """Yield this step's updates in order; each is applied before the next is asked for."""

    @abstractmethod
    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        """Return batches of RGB pictures of one width, each shown as a row; the last is `model`'s own."""

    def start_afresh(self) -> None:
        """Load what a run with no model to start from needs, such as ImageNet weights."""

    def start_from(self, file: ModelFile) -> None:
        self.model.load_weights(file)

    def rate_factor(self, progress: Progress) -> float:
        """What every optimiser's learning rate is multiplied by."""
        return 1.0


@settings
class Preset(ABC):
    """The settings of a kind of training. Subclasses add their own; `--set` reaches every field."""

    steps: PositiveInt
    """The run's length, where the user gives none."""
    batch_size: PositiveInt
    """Over all ranks together."""
    accumulate: PositiveInt = 1
    """Take each rank's share of a batch in this many parts, to save memory."""
    average_decay: Annotated[float, Field(ge=0, lt=1)] = 0.999
    clip_gradients: PositiveFloat | None = None
    former: ClassVar[tuple[str, ...]] = ()
    """Settings that are newer than some runs, with the values that those runs in effect had, as for `--set`."""

    @abstractmethod
    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        """With no `data`, train on procedural scenes."""
