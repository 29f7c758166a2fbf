"""From a depth to a picture: weigh the views at each pixel, then fill in and correct."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewsmith.nn.blocks import Block, doubled
from viewsmith.novel.sweep.describer import FEATURES
from viewsmith.novel.sweep.matching import blurred, inside, warped
from viewsmith.novel.sweep.rig import Rig

CLUES = 12


@torch.no_grad()
def hidden(places: Tensor, depths: Tensor) -> Tensor:
    """From 0 to 1: how clearly another of the target's points lies in front of each, as each view sees them."""
    rows, columns = (max(side // 2, 1) for side in places.shape[-3:-1])
    x, y = (
        (places[..., axis] + 1).clamp(0.0, 1.9999).mul(side / 2).long() for axis, side in enumerate((columns, rows))
    )
    cells, depths = (y * columns + x).flatten(2), depths.flatten(2)
    blockers = depths + 1e3 * (inside(places).flatten(2) < 0.5)
    nearest = depths.new_full((*depths.shape[:2], rows * columns), 1e9).scatter_reduce(2, cells, blockers, "amin")
    # With some slack, or a floor seen at a glance would hide itself.
    return ((0.97 - nearest.gather(2, cells) / depths.clamp(min=1e-6)) * 7).clamp(0, 1).view(places.shape[:-1])


class Blender(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.own, self.shared = nn.Linear(CLUES + FEATURES, width), nn.Linear(width, width)
        self.others = nn.Linear(width, width, bias=False)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(width, 1, bias=False))

    def forward(
        self, rig: Rig, views: Tensor, described: Tensor, level: Tensor, guess: Tensor, features: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return each view's weight, colours and angle, and how well it sees each point."""
        inverse_depth = rig.inverse_depth(level)
        places, ratios = rig.project(rig.rays, inverse_depth)
        colours = warped(views[:, :, :3], places, "bicubic")[:, :, :, 0]
        with torch.no_grad():
            angles, shown = rig.angles(rig.rays, inverse_depth), inside(places)[:, :, 0]
            blocked = blurred(hidden(places, ratios / inverse_depth[:, None])[:, :, 0])
            closeness, contrast = rig.closeness(angles), warped(views[:, :, 4:], places)[:, :, 0, 0]
            prior = closeness.square() * (shown + 1e-3) * (1.02 - blocked)
            prior = prior / prior.sum(dim=1, keepdim=True)
            gap = (colours - (prior[:, :, None] * colours).sum(dim=1, keepdim=True)).abs().mean(dim=2)
            # A view to one side is blind beside an edge that steps towards it.
            padded = blurred(F.pad(level, (1, 1, 1, 1), mode="replicate"))
            steps = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2], padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
            sides = F.normalize(rig.centres, dim=2)[..., None, None]
            clues = [
                2 * closeness - 1,
                (angles + 0.003).log() / 2 + 1,
                2 * shown - 1,
                2 * blocked,
                3 * blurred(blocked),
                (gap + 0.004).log() + 3.5,
                (blurred(blurred(gap)) + 0.004).log() + 3.5,
                ((colours - guess[:, None]).abs().mean(dim=2) + 0.004).log() + 3.5,
                5 * (contrast - (prior * contrast).sum(dim=1, keepdim=True)),
                2 * ratios[:, :, 0].clamp(0.3, 3.0).log(),
                (20 * (steps[0] * sides[:, :, 0] + steps[1] * sides[:, :, 1])).clamp(-2, 2),
                3 * prior - 1,
            ]
        inputs = torch.cat([torch.stack(clues, dim=2), warped(described, places.detach())[:, :, :, 0]], dim=2)
        own = (self.own(inputs.movedim(2, -1)) + self.shared(features.permute(0, 2, 3, 1))[:, None]).relu()
        scores = self.score(own + self.others((own * prior[..., None]).sum(dim=1, keepdim=True)))[..., 0]
        logits = 3 * scores.float() + (closeness.square() * (shown + 1e-3)).clamp(min=1e-20).log()
        return logits.softmax(dim=1), colours, angles, shown * (1 - blocked) * rig.presence[..., None, None]


class Finisher(nn.Module):
    """A U-Net that mixes the blend with other guesses at the picture, and adds a correction."""

    def __init__(self, guesses: int, extras: int, width: int) -> None:
        super().__init__()
        widths = width, 2 * width, 3 * width, 4 * width
        self.stem = nn.Conv2d(3 * guesses + extras, width, 3, padding=1)
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 2, 2, 0) for a, b in pairwise(widths))
        self.encode = nn.ModuleList(Block(each) for each in widths[1:])
        self.overall, self.bottom = nn.Conv2d(widths[-1], widths[-1], 1), Block(widths[-1], 2)
        self.ups = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(widths[::-1]))
        self.decode = nn.ModuleList(Block(each) for each in widths[-2::-1])
        self.head = nn.Conv2d(width, guesses + 3, 1)
        for weight in self.head.parameters():
            nn.init.zeros_(weight)

    def forward(self, guesses: list[Tensor], extras: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the picture, and the share of it that is the first guess."""
        first, *others = (guess.detach() for guess in guesses)
        inputs = torch.cat([3 * first - 1.5, *(5 * (other - first) for other in others), extras], dim=1)
        levels = [self.stem(inputs.contiguous(memory_format=torch.channels_last)) + features]
        for down, encode in zip(self.downs, self.encode, strict=True):
            rows, columns = levels[-1].shape[2:]
            even = F.pad(levels[-1], (0, columns % 2, 0, rows % 2)) if rows % 2 or columns % 2 else levels[-1]
            levels.append(encode(down(even)))
        maps = levels.pop()
        maps = self.bottom(maps + self.overall(maps.relu().mean(dim=(2, 3), keepdim=True)))
        for up, decode in zip(self.ups, self.decode, strict=True):
            maps = decode(doubled(up(maps), levels[-1]) + levels.pop())
        correction, lead, logits = self.head(maps).float().contiguous().split([3, 1, len(others)], dim=1)
        shares = torch.cat([lead + 2, logits], dim=1).softmax(dim=1)
        mixed = sum(share * guess for share, guess in zip(shares.split(1, dim=1), guesses, strict=True))
        return mixed + correction / 8, shares[:, :1]
