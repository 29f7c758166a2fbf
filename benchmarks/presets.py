"""A training step of every preset, and the share of its default run that is spent waiting for data."""

import time
from dataclasses import replace

from precisions import batch_for, take_step, trainer_for
from timing import heading, row

from viewsmith.presets import PRESETS

FIRST_STEP, MOST_STEPS, MOST_SECONDS = 1000, 32, 1.5


def _timed(job, *arguments):
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def measure(name, preset, seed):
    """The papers' sizes take at most two samples a step here."""
    small = name.endswith("-small") or name in ("lift", "sweep")
    trainer = trainer_for(preset if small else replace(preset, batch_size=min(preset.batch_size, 2)), seed)
    take_step(trainer, batch_for(trainer))
    # A street is rendered in the first pass, and read from the cache in the others.
    fresh = min(preset.streets / (preset.steps * preset.batch_size), 1) if hasattr(preset, "streets") else 1
    steps = working = waiting = 0
    while steps < MOST_STEPS and working < MOST_SECONDS:
        steps += 1
        (batch, first), (_, again) = (_timed(batch_for, trainer, FIRST_STEP + steps) for _ in range(2))
        waiting += fresh * first + (1 - fresh) * again
        working += _timed(take_step, trainer, batch, steps)[1]
    rate = steps * trainer.run.preset.batch_size / (working + waiting)
    row(f"`{name}`", f"{rate:.3g}", f"{waiting / (working + waiting):.0%}")


def main(_):
    heading("Preset", "Samples a second", "Waiting for data")
    for seed, (name, preset) in enumerate(PRESETS.items()):  # each seed meets streets that are not yet rendered
        measure(name, preset, seed)
