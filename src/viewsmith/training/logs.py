"""What a run shows of itself: losses and picture grids."""

import json
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor

from viewsmith.files.atomic import write_bytes
from viewsmith.files.pictures import write_picture
from viewsmith.nn.device import to_pictures
from viewsmith.progress import note

FLATTEST_PICTURE = 1.5 / 255
PREVIEW_SAMPLES = 8


class LossLog:
    """One JSON line of mean losses for each stretch of steps."""

    def __init__(self, path: Path | None, step: int) -> None:
        self.path = path
        self.values: dict[str, list[Tensor]] = defaultdict(list)
        if path and path.exists():
            # Steps past the checkpoint will be taken again, and a kill may have cut the last line.
            lines = path.read_bytes().splitlines(keepends=True)
            write_bytes(
                path,
                b"".join(line for line in lines if line.endswith(b"}\n") and json.loads(line)["step"] <= step),
            )

    def add(self, figures: dict[str, Tensor]) -> None:
        for name, value in figures.items():
            self.values[name].append(value.detach().float())

    def flush(self, step: int, samples: int, seconds: float) -> dict[str, float]:
        means = {name: float(f"{torch.stack(values).mean().item():.6g}") for name, values in self.values.items()}
        self.values.clear()
        if means and self.path:
            with self.path.open("a") as file:
                print(
                    json.dumps({"step": step, "samples": samples, "seconds": round(seconds, 1)} | means),
                    file=file,
                )
        return means


def write_preview(path: Path, kinds: list[Tensor], *, watch_collapse: bool) -> None:
    """Give each sample a column, and each kind of picture a row."""
    rows = [torch.cat(list(images[:PREVIEW_SAMPLES].float()), dim=2) for images in kinds]
    write_picture(path, to_pictures(torch.cat(rows, dim=1)))
    if watch_collapse and len(kinds[-1]) > 1 and kinds[-1].float().std(dim=0).mean() < FLATTEST_PICTURE:
        note(f"The model has collapsed: it gives the same picture for every input. See {path}")
