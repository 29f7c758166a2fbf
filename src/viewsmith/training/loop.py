"""The training loop."""

import copy
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import islice
from pathlib import Path

import torch
from lightning_fabric import Fabric
from torch import Tensor, nn

from viewsmith.errors import InputError
from viewsmith.files.models import read_model, write_model
from viewsmith.nn.device import best_device, channels_last, fast_precision
from viewsmith.progress import note, progress_bar
from viewsmith.scenes.seeds import stream
from viewsmith.training.checkpoints import RunState
from viewsmith.training.feed import Feed
from viewsmith.training.logs import PREVIEW_SAMPLES, LossLog, write_preview
from viewsmith.training.recipe import Batch, Progress, Update
from viewsmith.training.run import Run

LOG_EVERY_STEPS = 25
SAVE_EVERY_S = 120
MOST_BAD_STEPS = 20


def train(run: Run, on_save: Callable[[Run], None] | None = None) -> Path:
    """Start or resume a run, and return its model file. Ctrl-C and SIGTERM save, then raise KeyboardInterrupt.

    `on_save` is called on the first rank after each checkpoint, with the model file written.
    """
    run, fabric = run.as_begun(), _launch()
    if run.preset.batch_size % (shares := fabric.world_size * run.preset.accumulate):
        raise InputError(f"a batch of {run.preset.batch_size} does not split over {shares} ranks and parts")
    with torch.random.fork_rng(devices=[]):
        trainer = Trainer(run, fabric)
        with run.claimed() if fabric.is_global_zero else nullcontext(), _stop_requests() as stop:
            fabric.barrier()
            trainer.fit(stop, on_save)
    return run.model_path


class Trainer:
    def __init__(self, run: Run, fabric: Fabric) -> None:
        self.run, self.fabric = run, fabric
        torch.manual_seed(run.seed)
        self.recipe, self.batches = run.preset.build(run.data, run.seed)
        self.recipe.mean_over_ranks = self._mean_over_ranks
        if run.start_from:
            self.recipe.start_from(read_model(run.start_from))
        else:
            self.recipe.start_afresh()
        channels_last(self.recipe.to(fabric.device))
        self.average = copy.deepcopy(self.recipe.model).eval().requires_grad_(False)
        self.state = RunState(nn.ModuleDict({"recipe": self.recipe, "average": self.average}), self.recipe.optimisers())
        self.rates = {name: optimiser.defaults["lr"] for name, optimiser in self.state.optimisers.items()}
        shown = self.batches.batch(0, range(PREVIEW_SAMPLES))
        self.preview_batch = {name: tensor.to(fabric.device) for name, tensor in shown.items()}

    def fit(self, stop: threading.Event, on_save: Callable[[Run], None] | None = None) -> None:
        run, state, fabric = self.run, self.state, self.fabric
        self._resume()
        log = LossLog(run.folder / "losses.jsonl" if fabric.is_global_zero else None, state.step)
        feed = Feed(self.batches, run.preset.batch_size, fabric.global_rank, fabric.world_size)
        saved_at, bad_steps, status = state.seconds, 0, ""
        started = time.monotonic() - state.seconds
        with progress_bar(run.name) as show, closing(feed.from_step(state.step, fabric.device)) as batches:
            while (fraction := run.fraction(state.step, state.seconds)) < 1:
                bad_steps = 0 if self.step(next(batches), Progress(state.step, fraction), log) else bad_steps + 1
                state.step += 1
                if bad_steps == 1 and fabric.is_global_zero:
                    note(f"Step {state.step} was skipped: its gradients are not finite")
                if bad_steps >= MOST_BAD_STEPS:
                    raise self._diverged()
                # Every rank goes by the same clock and stops together.
                clock = torch.tensor([time.monotonic() - started, stop.is_set()])
                state.seconds, stopping = self._mean_over_ranks(clock).tolist()
                every = run.checkpoint_every
                due = state.step % every == 0 if every else state.seconds - saved_at > SAVE_EVERY_S
                due = due or stopping or run.fraction(state.step, state.seconds) >= 1
                if due or state.step % LOG_EVERY_STEPS == 0:
                    means = log.flush(state.step, state.step * run.preset.batch_size, state.seconds)
                    status = ", ".join(f"{name} {means[name]:.4g}" for name in self.recipe.headline if name in means)
                saved_at = state.seconds if due else saved_at
                if fabric.is_global_zero:
                    show(fraction, f"step {state.step} {status}")
                    if due:
                        self._save(fraction)
                    if due and on_save:
                        on_save(run)
                if stopping:
                    note(f"Stopped after step {state.step}; the same command resumes")
                    raise KeyboardInterrupt

    def _resume(self) -> None:
        folder = self.run.folder
        if not self.state.resume(folder):
            if self.run.model_path.exists():
                raise InputError(f"{folder} has a model but no checkpoint to resume; use a new folder and --from")
        elif self.fabric.is_global_zero:
            note(f"Resuming {folder} after step {self.state.step}")
            # A kill can fall between a run's last checkpoint and its model.
            if self.run.fraction(self.state.step, self.state.seconds) >= 1:
                self._write_model()

    def _diverged(self) -> InputError:
        return InputError(
            f"training diverged by step {self.state.step}, to values that are not finite; try a lower learning rate"
        )

    def step(self, batch: Batch, progress: Progress, log: LossLog) -> bool:
        """Apply the recipe's updates, and say whether all were finite."""
        finite = True
        for parts in self._phases(batch, progress):
            finite &= self._apply(parts, self.recipe.rate_factor(progress), log)
        # Early on the average forgets faster, so that a short run's model is not mostly its random start.
        decay = min(self.run.preset.average_decay, (1 + progress.step) / (10 + progress.step))
        with torch.no_grad():
            for averaged, live in zip(
                self.average.state_dict().values(), self.recipe.model.state_dict().values(), strict=True
            ):
                averaged.lerp_(live, 1 - decay) if live.is_floating_point() else averaged.copy_(live)
        return finite

    def _updates(self, batch: Batch, progress: Progress, part: int) -> Iterator[Update]:
        noise = stream("noise", self.run.seed, progress.step, self.fabric.global_rank, part)
        torch.manual_seed(int(noise.integers(2**62)))
        updates = self.recipe.updates(batch, progress)
        while True:
            with fast_precision(self.fabric.device):
                update = next(updates, None)
            if update is None:
                return
            yield update

    def _phases(self, batch: Batch, progress: Progress) -> Iterator[Iterable[Update]]:
        """Yield each of the step's updates as its parts.

        To hold only one part's graph at a time, and yet keep the updates in their order, accumulation runs
        each part's forward pass again for every update.
        """
        if (count := self.run.preset.accumulate) == 1:
            yield from ([update] for update in self._updates(batch, progress, 0))
            return
        parts = [{name: values.chunk(count)[part] for name, values in batch.items()} for part in range(count)]
        for phase in range(len(self.state.optimisers)):
            yield (
                update
                for number, part in enumerate(parts)
                for update in islice(self._updates(part, progress, number), phase, phase + 1)
            )

    def _apply(self, parts: Iterable[Update], rate_factor: float, log: LossLog) -> bool:
        name, figures = None, []
        for update in parts:
            name, optimiser = update.optimiser, self.state.optimisers[update.optimiser]
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            loss = torch.stack(list(update.losses.values())).sum() / self.run.preset.accumulate
            loss.backward(inputs=weights, retain_graph=update.keep_graph)
            figures.append({key: value.detach() for key, value in (update.losses | update.figures).items()})
        if name is None:
            return True
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        if self.fabric.world_size > 1:
            # Averaged here, as DDP's wrapper fails when a step leaves parameters unused.
            means = self._mean_over_ranks(torch.cat([gradient.flatten() for gradient in gradients]))
            for gradient, mean in zip(
                gradients, means.split([gradient.numel() for gradient in gradients]), strict=True
            ):
                gradient.copy_(mean.view(gradient.shape))
        size = nn.utils.get_total_norm(gradients, foreach=True)
        if finite := bool(size.isfinite()):
            if limit := self.run.preset.clip_gradients:
                nn.utils.clip_grads_with_norm_(weights, limit, size)
            for group in optimiser.param_groups:
                group["lr"] = self.rates[name] * rate_factor
            optimiser.step()
            for values in figures:
                log.add(values)
        optimiser.zero_grad()
        return finite

    def _mean_over_ranks(self, values: Tensor) -> Tensor:
        if self.fabric.world_size == 1:
            return values
        return self.fabric.strategy.all_reduce(values.detach().clone().to(self.fabric.device), reduce_op="mean")

    def _save(self, fraction: float) -> None:
        with torch.no_grad(), fast_precision(self.fabric.device):
            kinds = self.recipe.preview(self.average, self.preview_batch)
        if not kinds[-1].isfinite().all():
            raise self._diverged()
        folder, step = self.run.folder, self.state.step
        self.state.save(folder)
        self._write_model()
        write_preview(folder / "pictures" / f"{step:09}.jpg", kinds, watch_collapse=fraction > 0.5 and step > 200)

    def _write_model(self) -> None:
        run, step = self.run, self.state.step
        done = {"steps_done": step, "samples_seen": step * run.preset.batch_size, "seconds": round(self.state.seconds)}
        write_model(run.model_path, self.average.to_file(run.describe() | done))


def _launch() -> Fabric:
    """Use one device, or the ranks that torchrun or SLURM started."""
    ranks = int(os.environ.get("WORLD_SIZE") or os.environ.get("SLURM_NTASKS") or 1)
    here = int(os.environ.get("LOCAL_WORLD_SIZE") or os.environ.get("SLURM_NTASKS_PER_NODE") or ranks)
    fabric = Fabric(
        accelerator=best_device().type,
        strategy="ddp" if ranks > 1 else "auto",
        devices=here,
        num_nodes=ranks // here,
    )
    fabric.launch()
    return fabric


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
