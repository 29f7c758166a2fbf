"""A training step of every preset, and the share of its default run that is spent waiting for data."""

import time
from dataclasses import replace
from statistics import mean

from precisions import batch_for, take_step, trainer_for
from timing import heading, row

from viewsmith.presets import PRESETS

FIRST_STEP, BATCHES, MOST_STEPS, MOST_SECONDS = 1000, 6, 32, 3.5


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
    steps, firsts, agains = [], [], []
    # Small GANs have one long step in 32, which comes last here.
    while len(steps) < MOST_STEPS and sum(steps) < (MOST_SECONDS if small else 1):
        if len(steps) < BATCHES or fresh == 1:
            firsts.append(_timed(batch_for, trainer, FIRST_STEP + len(firsts))[1])
        batch, again = _timed(batch_for, trainer, FIRST_STEP + len(steps) % len(firsts))
        agains.append(again)
        steps.append(_timed(take_step, trainer, batch, len(steps) + 1)[1])
    waiting = fresh * mean(firsts) + (1 - fresh) * mean(agains)
    whole = mean(steps) + waiting
    cached = f"{mean(agains) / (mean(steps) + mean(agains)):.0%}" if fresh < 1 else ""
    row(f"`{name}`", f"{trainer.run.preset.batch_size / whole:.3g}", f"{waiting / whole:.0%}", cached)


def main(_):
    heading("Preset", "Samples a second", "Waiting for data", "With a full cache")
    for seed, (name, preset) in enumerate(PRESETS.items()):  # each seed meets streets that are not yet rendered
        measure(name, preset, seed)
