"""viewsmith bird"""

import gc
from pathlib import Path

from viewsmith.cli.options import CameraOptions, GridOptions
from viewsmith.cli.parsing import Output
from viewsmith.defaults import BIRD_MODEL
from viewsmith.progress import note


def run(
    input: Path,
    /,
    output: Output,
    camera: CameraOptions,
    grid: GridOptions,
    model: str = BIRD_MODEL,
    layers: bool = False,
    mark: bool = False,
    side_by_side: bool = False,
    sequence: bool = False,
) -> int:
    """Turn a forward camera's picture, folder or video into a top view in metres.

    What you leave out of the camera is estimated from the pictures.

    Example: viewsmith bird clip.mp4 -o top.mp4

    Args:
        input: A picture, a folder of pictures, or a video.
        output: A picture, folder or video, as the input is.
        model: lift, flat, bridgegan-small, or a model file.
        layers: Also write which pixel is which, and the camera, grid and vehicles as JSON.
        mark: Hatch what was generated and not seen.
        sequence: The folder's pictures are one camera's frames, in order.
        side_by_side: Show the source, then the top view with range marks and a scale bar.
    """
    gc.disable()  # imports leave no garbage, and looking for it takes a tenth of one picture's time
    try:
        from viewsmith.bird.convert import Converter
        from viewsmith.bird.pipeline import BirdsEye

        eye = BirdsEye(camera.hints(), model, grid.grid())
    finally:
        gc.freeze()
        gc.enable()
    faults = Converter(eye, layers, mark, side_by_side, sequence).convert(input, output)
    for fault in faults:
        note(f"viewsmith: {fault}")
    return 1 if faults else 0
