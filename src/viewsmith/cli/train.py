"""viewsmith train"""

import json
from pathlib import Path
from typing import Annotated

import tyro

from viewsmith.cli.options import CameraOptions
from viewsmith.errors import InputError


def run(
    preset: str,
    /,
    camera: CameraOptions,
    output: Annotated[Path | None, tyro.conf.arg(aliases=["-o"])] = None,
    data: Path | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    start_from: Annotated[str | None, tyro.conf.arg(name="from", metavar="MODEL")] = None,
    checkpoint_every: int | None = None,
    overrides: Annotated[tuple[str, ...], tyro.conf.arg(name="set", metavar="NAME=VALUE ...")] = (),
    show_settings: bool = False,
) -> None:
    """Train a preset. The same command again resumes the run.

    Example: viewsmith train bridgegan-small -o runs/mine --data pairs --minutes 20

    Args:
        preset: lift or sweep; or, each also with -small, bridgegan, its ablations bridgegan-no-frontal, -no-homography,
            -no-cycle and -no-feature, its baselines pix2pix, cyclegan, discogan and cogan, and gqn, gaqn,
            gqn-lsgan and gqn-gan.
        output: The run's folder. The result is model.safetensors in it.
        camera: The camera of a folder of pairs that has no camera file.
        data: A folder of pairs or of captures, or DeepMind's records. Procedural scenes by default.
        steps: The run's length; by default, the preset's.
        minutes: The run's length, as time.
        seed: Decides the first weights, the order of the data and all noise.
        start_from: Start from this model's weights.
        checkpoint_every: In steps; every two minutes by default.
        overrides: Change settings of the preset, as in --set batch_size=8 network.width=32.
        show_settings: Print the preset's settings, and do not train.
    """
    from viewsmith.bird.presets import with_pair_camera
    from viewsmith.presets import preset_named
    from viewsmith.training.loop import train
    from viewsmith.training.run import Run, flat_settings, with_overrides

    settings = with_overrides(preset_named(preset), list(overrides))
    if camera != CameraOptions():
        settings = with_pair_camera(settings, camera.hints(), data)
    if show_settings:
        print(*(f"{name}={json.dumps(value)}" for name, value in flat_settings(settings).items()), sep="\n")
        return
    if output is None:
        raise InputError("name the run's folder with -o")
    print(train(Run(preset, settings, output, data, steps, minutes, seed, start_from, checkpoint_every)))
