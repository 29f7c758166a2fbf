"""`sweep` from a capture to pictures of any size."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from viewsmith.errors import InputError
from viewsmith.geometry import Array, Camera, Lens
from viewsmith.geometry.warp import sampled
from viewsmith.nn.device import fast_precision, from_pictures, to_pictures
from viewsmith.novel.result import NovelView
from viewsmith.novel.sweep.album import Album
from viewsmith.novel.sweep.network import STRIDE, Drawing, Sweep, Views
from viewsmith.novel.sweep.paths import tour
from viewsmith.novel.sweep.planning import plan_for
from viewsmith.novel.sweep.pose_check import check_poses
from viewsmith.novel.sweep.refining import refine
from viewsmith.novel.sweep.rig import Rig, depth_rays, rig_of, stacked

BATCH_PIXELS, BATCH_VIEW_PIXELS = 33_000, 1_500_000
VIEW_PIXELS_SHARE = 4
"""A view is encoded with at most about this many times the pixels that the network may draw."""
LONGEST_ORBIT_SIDE = 1280
ORBIT_ZOOM = 1.06
"""Leaves out the rim of the picture, which few photos show."""
MOST_PIXELS = 36_000_000
SAME_SCALE = 0.8
"""Pictures are not resampled for a smaller change of scale than this."""
PARALLAX_PER_PLANE_PX = 2.5


@dataclass(frozen=True)
class Effort:
    views: int
    planes: tuple[int, int]
    """The fewest and the most."""
    pixels: int
    """The network draws at most this many. A larger view takes its detail from the photos, by the same depth."""
    scale: float = 1.0


BEST, FAST = Effort(6, (32, 64), 200_000), Effort(3, (24, 24), 40_000, 0.5)


class Job(NamedTuple):
    """One target, as the network is to draw it."""

    camera: Camera
    drawn_size: tuple[int, int]
    """Before it is padded to the stride."""
    rig: Rig
    views: list[int]
    view_size: tuple[int, int]
    planes: int

    @property
    def shape(self) -> tuple[object, ...]:
        return self.drawn_size, self.view_size, len(self.views), self.planes


class SweepRenderer:
    def __init__(self, model: Sweep, device: torch.device) -> None:
        self.model, self.device, self.album = model, device, Album()
        self.cameras, self._checked, self._refinements = self.album.cameras, 1, 0

    def add(self, read: Callable[[], Array], camera: Camera) -> None:
        self.album.add(read, camera)

    def check(self, cameras: Sequence[Camera] = ()) -> None:
        for lens in {camera.lens for camera in cameras}:
            if lens.width * lens.height > MOST_PIXELS:
                raise InputError(f"a view can have at most {MOST_PIXELS:,} pixels, not {lens.width}×{lens.height}")
        # Again only when the capture has doubled, so that adding live frames one by one stays cheap.
        if len(self.cameras) >= 2 * self._checked:
            check_poses(self.album)
            self._checked = len(self.cameras)

    def views(self, cameras: Iterable[Camera], using: Sequence[int], effort: Effort) -> Iterator[NovelView]:
        waiting: list[Job] = []
        for camera in cameras:
            self.check([camera])
            job = self.job(camera, using, effort)
            if waiting and job.shape != waiting[0].shape:
                yield from self._draw(waiting)
                waiting = []
            waiting.append(job)
            view_pixels = len(job.views) * math.prod(job.view_size)
            if len(waiting) + 1 > min(BATCH_PIXELS / math.prod(job.drawn_size), BATCH_VIEW_PIXELS / view_pixels):
                yield from self._draw(waiting)
                waiting = []
        yield from self._draw(waiting) if waiting else ()

    def orbit(self, frames: int, width: int | None) -> list[Camera]:
        self.check()
        everything, first = range(len(self.cameras)), self.cameras[0].lens
        sample = self.cameras[:: max(len(self.cameras) // 3, 1)]
        depth = float(np.median([plan_for(self.album, camera, everything, 1).usual_depth for camera in sample]))
        scale = width / first.width if width else min(LONGEST_ORBIT_SIDE / max(first.width, first.height), 1)
        size = max(round(first.width * scale), 1), max(round(first.height * scale), 1)
        lens = Lens.from_focal(*size, first.fx * scale * ORBIT_ZOOM)
        return [Camera(lens, pose) for pose in tour(self.cameras, depth, frames)]

    def refine(self, seconds: float) -> None:
        self.check()
        self._refinements += 1
        refine(self.model, self.album, seconds, BEST.pixels)

    def job(self, camera: Camera, using: Sequence[int], effort: Effort) -> Job:
        plan, lens = plan_for(self.album, camera, using, effort.views), camera.lens
        lenses, most = [self.cameras[index].lens for index in plan.views], VIEW_PIXELS_SHARE * effort.pixels
        sharpest = max(each.fx * min(math.sqrt(most / (each.width * each.height)), 1) for each in lenses) / lens.fx
        limits = effort.scale, math.sqrt(effort.pixels / (lens.width * lens.height))
        scale = min(*limits, 1 if sharpest > SAME_SCALE else _half_octave(sharpest))
        size = max(round(lens.width * scale), 1), max(round(lens.height * scale), 1)
        width, height = (STRIDE * math.ceil(side / STRIDE) for side in size)
        target = replace(camera, lens=replace(lens.resized(*size), width=width, height=height))
        rig = rig_of(target, [self.album.pinhole(index) for index in plan.views], plan.depths, plan.presence)
        baseline = float(rig.centres.norm(dim=1)[:3].mean() * rig.units[0])
        parallax = target.lens.fx * baseline * (1 / plan.depths.near - 1 / plan.depths.far)
        planes = int(np.clip(16 * round(parallax / PARALLAX_PER_PLANE_PX / 16), *effort.planes))
        return Job(camera, size, rig, plan.views, self._view_size(plan.views, target.lens.fx), planes)

    def _view_size(self, views: list[int], focal: float) -> tuple[int, int]:
        """One size for all, at which none is much finer than the target, nor coarser than it need be."""
        lenses = [self.album.pinhole(index).lens for index in views]
        scales = [1 if focal / lens.fx > SAME_SCALE else _half_octave(focal / lens.fx) for lens in lenses]
        sizes = np.array([(lens.width, lens.height) for lens in lenses]) * np.array(scales)[:, None]
        width, height = sizes.max(axis=0).round().clip(2).astype(int).tolist()
        return width, height

    def _encoded(self, index: int, size: tuple[int, int]) -> Views:
        def encode() -> Views:
            with fast_precision(self.device):
                return self.model.encode(from_pictures(self.album.picture(index, size))[None].to(self.device))

        return self.album.cached(("encoded", self._refinements, index, size), encode)

    @torch.inference_mode()
    def _draw(self, jobs: list[Job]) -> list[NovelView]:
        rig = Rig(*(part.to(self.device) for part in stacked([job.rig for job in jobs])))
        encoded = [self._encoded(index, job.view_size) for job in jobs for index in job.views]
        context = Views(*(torch.cat(maps).unflatten(0, (len(jobs), -1)) for maps in zip(*encoded, strict=True)))
        with fast_precision(self.device):
            drawing = self.model(rig, context, jobs[0].planes)
        return [self._finished(job, stacked([job.rig]), drawing, n) for n, job in enumerate(jobs)]

    def _finished(self, job: Job, rig: Rig, drawing: Drawing, number: int) -> NovelView:
        lens, (width, height) = job.camera.lens, job.drawn_size

        def full_size(maps: Tensor) -> Array:
            small = maps[number, :, :height, :width].permute(1, 2, 0).contiguous().cpu().numpy()
            return np.atleast_3d(cv2.resize(small, (lens.width, lens.height)))

        level, rays = torch.from_numpy(full_size(drawing.estimates[-1].level)[None, None, ..., 0]), depth_rays(lens)
        inverse_depth, seen = rig.inverse_depth(level), full_size(drawing.seen)[..., 0] > 0.5
        depth = (rig.units[0, 0] * rays[2] / inverse_depth[0, 0]).numpy()
        if (width, height) == (lens.width, lens.height):
            return NovelView(to_pictures(drawing.pictures[number, :, :height, :width]), job.camera, depth, seen)
        picture, size = 255 * full_size(drawing.generated), self._view_size(job.views, lens.fx)
        for slot, index in enumerate(job.views):
            # Scaled so that it gives pixels, as OpenCV counts them.
            projection = rig.projections[:, slot, None].clone()
            halves = torch.tensor(size)[:, None] / 2
            projection[:, :, :2] = halves * projection[:, :, :2] + (halves - 0.5) * projection[:, :, 2:]
            x, y = rig._replace(projections=projection).project(rays[None], inverse_depth)[0][0, 0, 0].unbind(-1)
            places = cv2.merge([x.clamp(-1, size[0]).numpy(), y.clamp(-1, size[1]).numpy()])
            detail = sampled(self.album.picture(index, size), places, cv2.INTER_CUBIC).astype(np.float32)
            weights = cv2.cvtColor(full_size(drawing.weights[:, slot, None]), cv2.COLOR_GRAY2RGB)
            cv2.accumulateProduct(detail, weights, picture)
        return NovelView(cv2.convertScaleAbs(picture.clip(0, 255)), job.camera, depth, seen)


def _half_octave(scale: float) -> float:
    """Round to few values, so that a picture is encoded at few sizes."""
    return 2 ** (round(2 * math.log2(scale) + 0.2) / 2)
