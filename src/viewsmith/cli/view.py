"""viewsmith view"""

from pathlib import Path

from viewsmith.cli.options import CameraOptions, GridOptions


def run(
    input: Path,
    /,
    camera: CameraOptions,
    grid: GridOptions,
    model: tuple[str, ...] = (),
    road: bool = False,
    capture: bool = False,
    scene: int = 0,
    host: str = "127.0.0.1",
    port: int = 0,
    no_browser: bool = False,
) -> None:
    """Explore a capture, a road picture or a clip in the browser.

    A picture or a video is taken for a road, and anything else for a capture.

    Example: viewsmith view clip.mp4 --height 1.4

    Args:
        input: A road's picture or video, or whatever `viewsmith novel` takes.
        model: Models to offer beside the shipped ones. The page starts with the first.
        road: The folder holds one camera's pictures of a road.
        capture: The video or picture is of a still scene.
        scene: Which scene of DeepMind's records, from 0.
        host: The address to listen on. Any but this machine's own lets others see the pictures.
        port: The port to listen on; 0 takes a free one.
        no_browser: Only print the address.
    """
    from viewsmith.viewer.launch import open_page, serve
    from viewsmith.viewer.server import Server

    with Server(host, port) as server:
        page = open_page(input, camera.hints(), grid.grid(), model, road=road, capture=capture, scene=scene)
        serve(server, page, browser=not no_browser)
