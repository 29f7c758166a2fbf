"""The comparison of top views."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from viewsmith.bird.baselines.presets import baselines
from viewsmith.bird.bridgegan.recipe import BridgePreset, open_triples
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.models import load_model
from viewsmith.bird.pairs import PairTriples
from viewsmith.bird.presets import ablations, bridgegan, pair_camera
from viewsmith.errors import InputError
from viewsmith.evaluation.bird import STREETS, as_saved, batches_of, data_name, drawn_views
from viewsmith.evaluation.comparison.cases import hard_cases
from viewsmith.evaluation.comparison.folder import INPUT, TRUTH
from viewsmith.evaluation.comparison.job import CURVE_SAMPLES, SHOWN, Entry, Scored, Survey
from viewsmith.evaluation.comparison.snapshots import is_finished
from viewsmith.evaluation.scores import Scores
from viewsmith.evaluation.vehicles.counting import count_vehicles
from viewsmith.evaluation.vehicles.detector import Detector, DetectorPreset, DetectorSettings, fully_marked
from viewsmith.files.models import read_model
from viewsmith.files.pairs import list_pairs
from viewsmith.geometry import Array, GroundGrid
from viewsmith.nn.device import best_device, channels_last, to_pictures
from viewsmith.nn.lpips import LPIPS, Backbone
from viewsmith.nn.metrics import WINDOW, psnr, ssim
from viewsmith.progress import tracked
from viewsmith.scenes.pool import Sample
from viewsmith.scenes.streets import make_street
from viewsmith.training.loop import train
from viewsmith.training.recipe import Batch, Preset
from viewsmith.training.run import Run

DETECTOR_STEPS = 2000


class BirdJob:
    name, reference = "bird", "bridgegan"

    def __init__(
        self,
        folder: Path,
        data: Path | None,
        hints: CameraHints,
        grid: GroundGrid,
        count: int | None,
        lpips: Backbone | None,
    ) -> None:
        if min(grid.rows, grid.columns) < WINDOW:
            raise InputError(f"SSIM needs a grid of at least {WINDOW} pixels a side")
        self.data, self.grid, self.lpips = data, grid, lpips
        self.hints = None if hints == CameraHints() else pair_camera(hints, data)
        self.triples = open_triples(data, "test", grid, self.hints, count or STREETS)
        self.samples = fully_marked(self.triples)
        self.data_name, self.count = data_name(data), min(count or STREETS, len(self.triples))
        self.settings: dict[str, object] = {"grid": asdict(grid), "camera": asdict(self.hints or hints), "lpips": lpips}
        self.distance = channels_last(LPIPS(lpips).to(best_device())) if lpips else None

        pairs = self.triples.pairs if isinstance(self.triples, PairTriples) else []
        self.has_camera = not any(pair.homography for pair in pairs)
        pairs = [*pairs, *list_pairs(data, "train").pairs] if data else []
        self.has_masks = self.has_camera and all(pair.vehicles for pair in pairs)
        network = DetectorSettings(grid=grid)
        preset = DetectorPreset(
            steps=DETECTOR_STEPS, batch_size=8, average_decay=0.99, network=network, pair_camera=self.hints
        )
        self.detector_run = Run("vehicle detector", preset, folder / "detector", data)

    def entries(self, suffix: str) -> list[Entry]:
        trained = [*baselines(), *ablations(bridgegan()), "bridgegan"]
        lift = Entry("lift", model="lift", remark="Also learned from depth, labels, vehicles' boxes and ImageNet.")
        return [
            Entry("flat"),
            *(Entry(name, preset=name + suffix) for name in trained),
            Entry("bridgegan-reseeded", preset=f"bridgegan{suffix}", seed_offset=1),
            *([lift] if self.has_camera else []),
        ]

    def fitted(self, preset: Preset) -> Preset:
        assert isinstance(preset, BridgePreset)
        if preset.network.grid != GroundGrid():
            raise InputError("give the grid with --ahead, --side and --resolution, so that every entry has it")
        return replace(preset, network=replace(preset.network, grid=self.grid), pair_camera=self.hints)

    def supervision(self, preset: Preset) -> list[str]:
        assert isinstance(preset, BridgePreset)
        masks = preset.network.shortcuts and preset.weights.layers and self.has_masks
        return ["vehicle masks"] * bool(masks) + ["ImageNet features"] * bool(preset.weights.feature)

    def prepare(self, preset: Preset) -> None:
        assert isinstance(preset, BridgePreset)
        if self.data is None:
            streets = preset.triples(None)
            for number in tracked(range(len(streets)), "rendering streets", len(streets)):
                streets[number]  # the cache keeps it

    @torch.no_grad()
    def check(self, model: Path) -> None:
        list(self._drawn(model, 1))

    def first_truth(self) -> Array:
        return _truth(self.triples[0])

    def survey(self) -> Survey:
        scores, masks = Scores(self.data_name), []
        if self.has_masks:
            if not is_finished(self.detector_run):
                train(self.detector_run)
            for _, batch in batches_of(self.samples, self.count):
                scores.add("truth", **self._counts(batch["bird"], batch))
                masks += list((batch["vehicles"] * batch["in_view"])[:, 0].cpu().numpy() > 0.5)
        curvatures = [] if self.data else [make_street("test", n).road.curvature for n in range(self.count)]
        cases = hard_cases(masks, curvatures, self.grid)
        shown = {n: self.triples[n] for n in sorted({*range(min(SHOWN, self.count)), *(c[0] for c in cases.values())})}
        pictures = {
            INPUT: {n: sample["frontal"] for n, sample in shown.items()},
            TRUTH: {n: _truth(sample) for n, sample in shown.items()},
        }
        return Survey(pictures, cases, dict(scores.values["truth"]))

    @torch.no_grad()
    def score(self, model: Path | None, shown: list[int]) -> Scored:
        scores, pictures = Scores(self.data_name), dict[int, Array]()
        for numbers, views, batch in self._drawn(model, self.count):
            truth, in_view = batch["bird"], batch["in_view"]
            scores.add("model", ssim=ssim(views, truth, in_view), psnr=psnr(views, truth, in_view))
            if distance := self.distance:
                scores.add("model", lpips=distance.between(distance.features(views), distance.features(truth)))
            if self.has_masks:
                scores.add("model", **self._counts(views, batch))
            pictures |= {n: picture for n, picture in zip(numbers, to_pictures(views), strict=True) if n in shown}
        return Scored(dict(scores.values["model"]), pictures)

    @torch.no_grad()
    def quick_ssim(self, model: Path) -> float:
        drawn = self._drawn(model, min(CURVE_SAMPLES, self.count))
        return torch.cat([ssim(views, batch["bird"], batch["in_view"]) for _, views, batch in drawn]).mean().item()

    def _drawn(self, path: Path | None, count: int) -> Iterator[tuple[range, Tensor, Batch]]:
        model = load_model(path, self.grid) if path else None
        for numbers, batch in batches_of(self.samples, count):
            views = drawn_views(model, self.triples, numbers, batch) if model else batch["homography"]
            yield numbers, as_saved(views, batch["in_view"]), batch

    @cached_property
    def _detector(self) -> Detector:
        return Detector.from_file(read_model(self.detector_run.model_path)).requires_grad_(False).to(best_device())

    def _counts(self, views: Tensor, batch: Batch) -> dict[str, Tensor]:
        masks = torch.cat([self._detector.marks(views), batch["vehicles"], batch["in_view"]], 1).cpu().numpy() > 0.5
        counts = [count_vehicles(marked, true, in_view, self.grid) for marked, true, in_view in masks]
        return dict(zip(counts[0]._fields, torch.from_numpy(np.array(counts)).T, strict=True))


def _truth(sample: Sample) -> Array:
    return sample["bird"] * (sample["in_view"][..., None] > 0)
