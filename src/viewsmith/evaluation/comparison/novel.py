"""The comparison of novel views."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from viewsmith.errors import InputError
from viewsmith.evaluation.comparison.folder import INPUT, TRUTH
from viewsmith.evaluation.comparison.job import CURVE_SAMPLES, SHOWN, Entry, Scored, Survey
from viewsmith.evaluation.novel import SCENES, score_novel_views
from viewsmith.files.models import read_model
from viewsmith.geometry import Array, Camera
from viewsmith.nn.device import from_pictures
from viewsmith.nn.metrics import psnr, ssim
from viewsmith.novel.data import open_scenes
from viewsmith.novel.gqn.network import GQN
from viewsmith.novel.gqn.recipe import GQNPreset
from viewsmith.novel.scene import Scene, load_network
from viewsmith.novel.sweep.network import Sweep
from viewsmith.novel.sweep.recipe import SweepPreset
from viewsmith.progress import tracked
from viewsmith.scenes.rooms import RoomKind
from viewsmith.scenes.seeds import stream
from viewsmith.training.recipe import Preset

MOST_VIEWS = 6


class Question(NamedTuple):
    """Posed pictures, of which a model is given the first few, and a view that none of them is."""

    context: list[tuple[Array, Camera]]
    query: Camera
    truth: Array


class NovelJob:
    name, reference = "novel", "gaqn"

    def __init__(self, data: Path | None, rooms: RoomKind, count: int | None, views: int) -> None:
        self.data, self.rooms, self.views = data, rooms, views
        self.scenes = open_scenes(data or rooms, "test")
        self.data_name = f"{data or f'unseen procedural rooms ({rooms})'}, from {views} context views"
        self.count = self.scenes.at_most(count or SCENES)
        self.settings: dict[str, object] = {"rooms": None if data else rooms, "views": views}

    def entries(self, suffix: str) -> list[Entry]:
        # Of the procedural rooms, sweep can train only on the ring.
        same_data = [Entry("sweep", preset="sweep")] if self.data or self.rooms == "ring" else []
        return [
            Entry("nearest-view"),
            *(Entry(name, preset=name + suffix) for name in ("gqn", "gqn-gan", "gqn-lsgan", "gaqn")),
            Entry("gaqn-reseeded", preset=f"gaqn{suffix}", seed_offset=1),
            *same_data,
            Entry("sweep-shipped", model="sweep", remark="Also learned from depth."),
        ]

    def fitted(self, preset: Preset) -> Preset:
        if isinstance(preset, SweepPreset):
            return replace(preset, room_share=1.0)  # the others' data, and none of its own scenes
        assert isinstance(preset, GQNPreset)
        if preset.rooms not in ("ring", self.rooms):
            raise InputError("choose the rooms with --rooms, so that the test set is of them too")
        return replace(preset, rooms=self.rooms)

    def supervision(self, preset: Preset) -> list[str]:
        return ["depth"] if isinstance(preset, SweepPreset) and self.data is None else []

    def prepare(self, preset: Preset) -> None:
        """Rooms are never cached, so every entry pays for its own."""

    def check(self, model: Path) -> None:
        _answer(load_network(model), self._question(0), self.views)

    def first_truth(self) -> Array:
        return self._question(0).truth

    def survey(self) -> Survey:
        shown = dict(enumerate(self._questions[:SHOWN]))
        inputs = {n: np.hstack([picture for picture, _ in one.context[: self.views]]) for n, one in shown.items()}
        return Survey({INPUT: inputs, TRUTH: {n: one.truth for n, one in shown.items()}})

    def score(self, model: Path | None, shown: list[int]) -> Scored:
        answers, truths = self._answers(model, self.count, self.views)
        pictures = from_pictures(answers)
        per_sample = {"ssim": ssim(pictures, truths).tolist(), "psnr": psnr(pictures, truths).tolist()}
        if model and (file := read_model(model)).kind == GQN.kind:
            posterior = score_novel_views(file, self.data, self.count, self.views).values["posterior"]
            per_sample |= {"posterior_ssim": posterior["ssim"]} | {n: posterior[n] for n in ("negative_elbo", "kl")}
        by_views = {}
        for views in range(1, min(len(one.context) for one in self._questions) + 1):
            by_views[views] = self.quick_ssim(model, views)
        return Scored(per_sample, {n: answers[n] for n in shown}, by_views)

    def quick_ssim(self, model: Path | None, views: int | None = None) -> float:
        answers, truths = self._answers(model, CURVE_SAMPLES, views or self.views)
        return ssim(from_pictures(answers), truths).mean().item()

    def _answers(self, model: Path | None, count: int, views: int) -> tuple[Array, Tensor]:
        asked, network = self._questions[:count], load_network(model) if model else None
        answers = np.stack([_answer(network, one, views) for one in tracked(asked, "scoring", len(asked))])
        return answers, from_pictures(np.stack([one.truth for one in asked]))

    @cached_property
    def _questions(self) -> list[Question]:
        return [self._question(number) for number in tracked(range(self.count), "test scenes", self.count)]

    def _question(self, number: int) -> Question:
        """The context and the query are those of `viewsmith eval`."""
        scene = self.scenes.scene(0, number)
        order = stream("views", 0, number).permutation(len(scene.world_from_camera)).tolist()
        if len(order) <= self.views:
            raise InputError(f"a scene has {len(order)} views, too few for {self.views} and 1 to query")
        query = order.pop(self.views)
        chosen = [query, *order[: max(MOST_VIEWS, self.views)]]
        cameras = [Camera(self.scenes.world.lens, scene.world_from_camera[view]) for view in chosen]
        (truth, camera), *context = zip(scene.pictures(chosen), cameras, strict=True)
        return Question(context, camera, truth)


def _answer(model: GQN | Sweep | None, question: Question, views: int) -> Array:
    context = question.context[:views]
    if model is None:
        return min(context, key=lambda view: float(np.linalg.norm(view[1].position - question.query.position)))[0]
    scene = Scene(model)
    for picture, camera in context:
        scene.add(picture, camera)
    return scene.render(question.query)
