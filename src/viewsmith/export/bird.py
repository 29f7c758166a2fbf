"""A top-view model for one camera and grid: a frame in, the picture out."""

from dataclasses import asdict

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.bird.bridgegan.inference import Translator
from viewsmith.bird.cameras import KnownCamera
from viewsmith.bird.lift.inference import Lifter
from viewsmith.bird.lift.layout import Layout
from viewsmith.bird.lift.painting import sprites_for
from viewsmith.bird.lift.reader import conditions
from viewsmith.bird.lift.sketching import sketch
from viewsmith.bird.lift.vehicles import Box
from viewsmith.bird.models import TopViewModel
from viewsmith.bird.views import GroundWarp
from viewsmith.errors import InputError
from viewsmith.export.graph import Graph, levels
from viewsmith.geometry import GroundGrid
from viewsmith.geometry.warp import Warp


def _warped(warp: Warp, frame: Tensor) -> Tensor:
    """Apply a Warp's own patches with tensors, to a uint8 frame. Return 1 × 3 × H × W in [0, 1]."""
    image, (rows, columns), parts = frame.permute(2, 0, 1)[None], warp.valid.shape, []
    if warp.halvings:
        image = F.avg_pool2d(image.float(), 2**warp.halvings)
    for patch in warp.patches:
        source, (across, down) = image[(..., *patch.source)].float(), patch.box
        size = torch.tensor(source.shape[:1:-1])
        if patch.box != (1, 1):
            source = F.pad(source, (across // 2, across // 2, down // 2, down // 2), mode="replicate")
            for shape in (down, 1), (1, across):  # onnxruntime convolves six times as fast as it pools
                source = F.conv2d(source, torch.full((3, 1, *shape), 1 / max(shape)), groups=3)
        places = (2 * torch.from_numpy(patch.points) + 1) / size - 1
        values = F.grid_sample(source, places[None], padding_mode="border", align_corners=False)
        high, wide = patch.target
        margins = wide.start, columns - wide.stop, high.start, rows - high.stop
        parts.append(F.pad(values * (torch.from_numpy(patch.members) / 255), margins))
    return sum(parts[1:], parts[0])


class FlatGraph(nn.Module):
    def __init__(self, warp: GroundWarp) -> None:
        super().__init__()
        self.warp = warp

    def forward(self, frame: Tensor) -> tuple[Tensor, ...]:
        return (levels(_warped(self.warp, frame)[0]),)


class TranslatorGraph(nn.Module):
    def __init__(self, model: Translator, warp: GroundWarp) -> None:
        super().__init__()
        if model.network.settings.sources[0] != "homography":
            raise InputError("a model that translates the frontal view cannot be exported")
        self.network, self.warp = model.network.cpu(), warp

    def forward(self, frame: Tensor) -> tuple[Tensor, ...]:
        return (levels(self.network(_warped(self.warp, frame))[0] * torch.from_numpy(self.warp.valid)),)


class LiftGraph(nn.Module):
    def __init__(self, model: Lifter, warp: GroundWarp) -> None:
        super().__init__()
        self.network, self.retouching = model.reader.network.cpu(), model.retouching
        self.warp, self.layout = warp, Layout(warp)
        self.sprites, self.conditions = sprites_for(self.network.sprites, warp.grid), conditions(warp.camera, True)

    def forward(self, frame: Tensor) -> tuple[Tensor, ...]:
        panorama, flat = _warped(self.layout.leveller.warp, frame), _warped(self.warp, frame)
        reading = self.network(panorama, *self.conditions)
        top, layers, boxes = sketch(self.layout, self.sprites, panorama[0], flat[0], reading)
        if self.retouching:
            top = self.network.retoucher(top[None], flat, layers[None, None], self.warp.grid.resolution_m)[0]
        return levels(top), layers.to(torch.uint8), torch.cat([boxes[:, : Box.HEIGHT], boxes[:, Box.SCORE :]], dim=1)


def bird_graph(model: TopViewModel, known: KnownCamera, grid: GroundGrid) -> Graph:
    warp, lens = GroundWarp(known.camera, grid), known.camera.lens
    inputs = {"frame": torch.zeros(lens.height, lens.width, 3, dtype=torch.uint8)}
    facts = {"camera": known.to_json(), "grid": asdict(grid)}
    if isinstance(model, Lifter):
        return Graph(LiftGraph(model, warp), inputs, ("picture", "layers", "vehicles"), facts)
    module = TranslatorGraph(model, warp) if isinstance(model, Translator) else FlatGraph(warp)
    return Graph(module, inputs, ("picture",), facts)
