"""A new view, with what is known about it."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from viewsmith.files.pictures import encode_picture
from viewsmith.geometry import Array, Camera, Mask


@dataclass(frozen=True, eq=False)
class NovelView:
    picture: Array = field(repr=False)
    """uint8 RGB."""
    camera: Camera
    depth: Array | None = field(default=None, repr=False)
    """float32, along the optical axis, in the capture's units. A GQN gives none."""
    seen: Mask | None = field(default=None, repr=False)
    """True where some picture shows the point, and false where it was generated. A GQN gives none."""

    def depth_picture(self, span: tuple[float, float] | None = None) -> Array:
        """Colour the depth, bright for near, over a `span` of depths: by default, the view's own."""
        assert self.depth is not None
        near, far = span or self.depth_span()
        return heat_map((1 / self.depth - 1 / far) / max(1 / near - 1 / far, 1e-3 / near))

    def depth_span(self) -> tuple[float, float]:
        assert self.depth is not None
        near, far = np.percentile(self.depth[::2, ::2], (1, 99)).tolist()
        return near, far

    def _repr_png_(self) -> bytes:
        return encode_picture(self.picture, ".png")


def heat_map(shares: Array) -> Array:
    return cv2.applyColorMap((shares.clip(0, 1) * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1].copy()
