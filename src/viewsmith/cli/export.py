"""viewsmith export"""

from pathlib import Path

from viewsmith.cli.options import CameraOptions, GridOptions
from viewsmith.cli.parsing import Output
from viewsmith.errors import InputError
from viewsmith.progress import note

FRAME_SIZE, VIEW_SIZE = (1280, 720), (320, 240)
MOST_VIEWS = 12


def run(
    model: str,
    /,
    output: Output,
    camera: CameraOptions,
    grid: GridOptions,
    like: Path | None = None,
    size: tuple[int, int] | None = None,
    views: int = 4,
) -> None:
    """Write a model, with its geometry, as an ONNX graph. A top-view graph is for one camera and grid.

    Example: viewsmith export lift -o lift.onnx --like clip.mp4

    Args:
        model: A shipped model's name, flat, or a model file.
        output: The .onnx file.
        like: A picture or clip from the camera. It gives the size, and what you leave out is estimated from it.
        size: The width and height of the pictures that go in.
        views: How many pictures a novel-view graph takes.
    """
    from viewsmith.bird.pipeline import BirdsEye
    from viewsmith.bird.samples import sample_frames
    from viewsmith.export.bird import bird_graph
    from viewsmith.export.graph import check_graph_name, write_graph
    from viewsmith.export.novel import gqn_graph, sweep_graph
    from viewsmith.files.models import read_model
    from viewsmith.files.pictures import check_picture_size
    from viewsmith.novel.gqn.network import GQN
    from viewsmith.novel.sweep.network import Sweep

    check_graph_name(output)
    check_picture_size(*size or FRAME_SIZE)
    if like and size:
        raise InputError("give --like or --size, not both")
    file = None if model == "flat" else read_model(model, also=["flat"])
    if file and file.kind in (GQN.kind, Sweep.kind):
        if like or camera != CameraOptions() or grid != GridOptions():
            raise InputError("--like and the camera and grid options are for top-view models")
        if not 1 <= views <= MOST_VIEWS:
            raise InputError(f"--views must be from 1 to {MOST_VIEWS}")
        graph = (
            gqn_graph(GQN.from_file(file), views, size)
            if file.kind == GQN.kind
            else sweep_graph(Sweep.from_file(file), views, size or VIEW_SIZE)
        )
    else:
        eye = BirdsEye(camera.hints(), model, grid.grid())
        known = (
            eye.camera_for(*sample_frames(like))
            if like
            else eye.hints.camera_for(*size or eye.hints.picture_size or FRAME_SIZE)
        )
        for line in known.caveats():
            note(line)
        graph = bird_graph(eye.model, known, eye.grid)
    write_graph(output, graph)
    print(f"{output}: {graph.signature()}")
