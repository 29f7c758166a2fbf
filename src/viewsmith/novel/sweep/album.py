"""A capture's pictures, read when first needed, with what is worked out from each kept within a budget of memory."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import lru_cache

import cv2
import numpy as np
from torch import Tensor

from viewsmith.geometry import Array, Camera, Lens
from viewsmith.geometry.lens import pixel_centres
from viewsmith.geometry.warp import sampled
from viewsmith.novel.sweep.features import Features, Matches, find_features, match, triangulate

KEPT_BYTES = 700_000_000
WIDEST_SLOPE = 1.8
"""A fisheye's picture is used out to this tangent from its axis."""
PARTNER_RANKS, ENOUGH_PARALLAX_PX = (0, 1, 4, 12, 36), 6


class Album:
    def __init__(self, most_bytes: int = KEPT_BYTES) -> None:
        self.most_bytes = most_bytes
        self.cameras: list[Camera] = []
        self.poses = np.zeros((0, 4, 4))
        self.points: Array | None = None
        """Points on the scene, if the capture came with any."""
        self._readers: list[Callable[[], Array]] = []
        self._features: dict[int, Features] = {}
        self._landmarks: dict[int, Array] = {}
        self._kept: OrderedDict[Hashable, tuple[Array | Tensor, ...]] = OrderedDict()
        self._kept_bytes = 0

    def add(self, read: Callable[[], Array], camera: Camera) -> None:
        self._readers.append(read)
        self.cameras.append(camera)
        self.poses = np.concatenate([self.poses, camera.world_from_camera[None]])
        self._landmarks.clear()

    def pinhole(self, index: int, size: tuple[int, int] | None = None) -> Camera:
        """The camera of `picture(index, size)`."""
        lens = _pinhole(self.cameras[index].lens)
        return Camera(lens.resized(*size) if size else lens, self.poses[index])

    def picture(self, index: int, size: tuple[int, int]) -> Array:
        """Return a picture with its distortion taken out."""
        return self.cached(("picture", index, size), lambda: (self._undistorted(index, size),))[0]

    def features(self, index: int) -> Features:
        if index not in self._features:
            self._features[index] = find_features(self.original(index), self.cameras[index].lens)
        return self._features[index]

    def matches(self, first: int, second: int) -> Matches:
        return match(self.features(first), self.features(second))

    def landmarks(self, index: int) -> Array:
        """Return points on what a picture shows, from its matches with the nearest that face the same way."""
        if index not in self._landmarks:
            gaps = np.linalg.norm(self.poses[:, :3, 3] - self.poses[index, :3, 3], axis=1)
            facing = self.poses[:, :3, 2] @ self.poses[index, :3, 2]
            # Rounded, so that the choice between equally near partners does not hang on the world's axes.
            order = np.argsort((gaps * (2 - facing) / (gaps.max() or 1)).round(6), kind="stable")
            partners = order[(gaps[order] > 1e-6 * gaps.max()) & (facing[order] > 0.5)]
            found: list[Array] = []
            points = np.zeros((0, 3))
            for partner in partners[[rank for rank in PARTNER_RANKS if rank < len(partners)]]:
                points, parallax = triangulate(self.matches(index, partner), self.cameras[index], self.cameras[partner])
                # A video's next frame is too near to say much of depth.
                if len(points) and np.percentile(parallax, 80) > ENOUGH_PARALLAX_PX:
                    found.append(points)
                if len(found) == 2:
                    break
            self._landmarks[index] = np.concatenate(found or [points])
        return self._landmarks[index]

    def original(self, index: int) -> Array:
        return self.cached(("original", index), lambda: (self._readers[index](),))[0]

    def _undistorted(self, index: int, size: tuple[int, int]) -> Array:
        lens, picture = self.cameras[index].lens, self.original(index)
        whole = _pinhole(lens)
        if lens.model != "pinhole":
            if (scale := size[0] / whole.width) < 1:
                lens = lens.resized(max(round(lens.width * scale), 1), max(round(lens.height * scale), 1))
            picture = _resized(picture, (lens.width, lens.height))
            return sampled(picture, _undistortion(lens, whole.resized(*size)), cv2.INTER_LANCZOS4)
        return _resized(picture, size)

    def cached[T: tuple[Array | Tensor, ...]](self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = made = make()
            self._kept_bytes += sum(part.nbytes for part in made)
        self._kept.move_to_end(key)
        while self._kept_bytes > self.most_bytes and len(self._kept) > 1:
            self._kept_bytes -= sum(part.nbytes for part in self._kept.popitem(last=False)[1])
        return self._kept[key]  # type: ignore[return-value]


def _resized(picture: Array, size: tuple[int, int]) -> Array:
    shrinks = size[0] <= picture.shape[1] and size[1] <= picture.shape[0]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


@lru_cache(maxsize=1024)
def _pinhole(lens: Lens) -> Lens:
    """The lens without distortion that holds all of this one's view, on the same grid of pixels at its centre."""
    if lens.model == "pinhole":
        return lens
    rays = lens.rays(np.stack(np.meshgrid(np.linspace(0, lens.width, 9), np.linspace(0, lens.height, 9)), axis=-1))
    pixels = (rays[..., :2] / rays[..., 2:].clip(1e-3)).clip(-WIDEST_SLOPE, WIDEST_SLOPE) * (lens.fx, lens.fy)
    pixels += (lens.cx, lens.cy)
    (left, top), (right, bottom) = np.round([pixels.min(axis=(0, 1)), pixels.max(axis=(0, 1))]).astype(int).tolist()
    return Lens(right - left, bottom - top, lens.fx, lens.fy, lens.cx - left, lens.cy - top)


@lru_cache(maxsize=4)
def _undistortion(lens: Lens, pinhole: Lens) -> Array:
    plane = (pixel_centres(pinhole.width, pinhole.height) - (pinhole.cx, pinhole.cy)) / (pinhole.fx, pinhole.fy)
    return (lens.project(np.dstack([plane, np.ones(plane.shape[:2])]))[0] - 0.5).astype(np.float32)
