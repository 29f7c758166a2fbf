"""Adapt `lift` to a folder of pairs, and draw a picture with the result.

python examples/own_pairs.py pairs/ runs/mine road.jpg 10          # ten minutes
"""

import sys
from pathlib import Path

from PIL import Image

from viewsmith import BirdsEye, Run, preset_named, train


def main(pairs: Path, folder: Path, picture: Path, minutes: float) -> None:
    model = train(Run("lift", preset_named("lift"), folder, data=pairs, minutes=minutes, start_from="lift"))
    Image.fromarray(BirdsEye(model=model)(picture).picture).save(folder / "top.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), float(sys.argv[4]))
