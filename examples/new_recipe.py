"""A model of your own on viewsmith's loop, which gives it checkpoints, resuming, logs, previews and many ranks.

python examples/new_recipe.py runs/plain 500          # steps
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import Adam, Optimizer

from viewsmith import GroundGrid, Run, train
from viewsmith.bird.data import StreetTriples, TripleBatches
from viewsmith.nn.stored import StoredModel, settings
from viewsmith.training.recipe import Batch, Batches, Preset, Progress, Recipe, Update


@settings
class PlainSettings:
    width: int = 16


class Plain(StoredModel):
    """Two convolutions that correct the flat warp."""

    kind, settings_type = "plain", PlainSettings

    def __init__(self, chosen: PlainSettings) -> None:
        super().__init__()
        self.settings = chosen
        self.layers = nn.Sequential(nn.Conv2d(3, chosen.width, 5, padding=2), nn.ReLU(), nn.Conv2d(chosen.width, 3, 1))

    def forward(self, flat: Tensor) -> Tensor:
        return flat + self.layers(flat)


class PlainRecipe(Recipe):
    headline = ("pixel",)

    def __init__(self, network: PlainSettings) -> None:
        super().__init__()
        self.model = Plain(network)

    def optimisers(self) -> dict[str, Optimizer]:
        return {"model": Adam(self.model.parameters(), 1e-3)}

    def updates(self, batch: Batch, progress: Progress) -> Iterator[Update]:
        yield Update("model", {"pixel": F.l1_loss(self.model(batch["homography"]), batch["bird"])})

    def preview(self, model: StoredModel, batch: Batch) -> list[Tensor]:
        return [batch["homography"], batch["bird"], model(batch["homography"])]


@settings
class PlainPreset(Preset):
    network: PlainSettings = PlainSettings()

    def build(self, data: Path | None, seed: int) -> tuple[Recipe, Batches]:
        return PlainRecipe(self.network), TripleBatches(StreetTriples("train", GroundGrid(), 200), seed, augment=True)


if __name__ == "__main__":
    print(train(Run("plain", PlainPreset(steps=int(sys.argv[2]), batch_size=2), Path(sys.argv[1]))))
