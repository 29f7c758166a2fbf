"""Copies of a run's model as it learns, for the curve of quality against time."""

from pathlib import Path

from viewsmith.files.models import ModelFile, read_model, write_model
from viewsmith.training.run import Run

STAGES = 8


def _fraction_done(run: Run, file: ModelFile) -> float:
    # A model file holds its seconds rounded, which can leave a finished run a little short.
    return run.fraction(file.training["steps_done"], file.training["seconds"] + 0.5)


def is_finished(run: Run) -> bool:
    return run.model_path.exists() and _fraction_done(run, read_model(run.model_path)) >= 1


def snapshots(run: Run) -> list[Path]:
    return sorted(run.folder.glob("snapshots/*.safetensors"))


def keep_snapshot(run: Run) -> None:
    """Keep the run's model if it is the first of its stage."""
    file = read_model(run.model_path)
    stage = int(_fraction_done(run, file) * STAGES)
    if stage < STAGES and not (path := run.folder / "snapshots" / f"{stage}.safetensors").exists():
        write_model(path, file)
