"""Run an exported top-view model with onnxruntime, NumPy and Pillow alone.

viewsmith export lift -o lift.onnx --like road.jpg
python examples/onnx_top_view.py lift.onnx road.jpg top.png
"""

import sys

import numpy as np
import onnxruntime
from PIL import Image, ImageOps


def main(graph: str, source: str, out: str) -> None:
    frame = np.asarray(ImageOps.exif_transpose(Image.open(source)).convert("RGB"))
    picture, *more = onnxruntime.InferenceSession(graph).run(None, {"frame": frame})
    Image.fromarray(picture).save(out)
    for right, ahead, *_, score in more[1] if more else ():
        if score > 0:
            print(f"vehicle {ahead:.1f} m ahead, {right:+.1f} m to the right")


if __name__ == "__main__":
    main(*sys.argv[1:])
