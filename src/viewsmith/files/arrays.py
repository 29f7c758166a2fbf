"""Pictures as Python programs hold them."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from viewsmith.errors import InputError
from viewsmith.files.pictures import read_picture
from viewsmith.geometry import Array


def as_picture(picture: Any) -> Array:
    """Return uint8 H×W×3 RGB from a path, PIL picture, H×W[×C] array or C×H×W tensor. Floats lie in [0, 1]."""
    if isinstance(picture, str | Path):
        return read_picture(Path(picture))
    if isinstance(picture, Image.Image):
        picture = ImageOps.exif_transpose(picture)
        picture = picture if picture.mode.startswith("I;16") else picture.convert("RGBA")
    elif hasattr(picture, "detach"):
        picture = picture.detach().cpu()
        picture = picture.movedim(0, -1) if picture.ndim == 3 and picture.shape[0] <= 4 else picture
        picture = picture.float() if picture.is_floating_point() else picture
    values = np.asarray(picture)
    if values.ndim not in (2, 3) or not values.size or (values := np.atleast_3d(values)).shape[2] not in (1, 3, 4):
        raise InputError(f"a picture must be H×W, H×W×3 or H×W×4, not of shape {values.shape}")
    if values.dtype != np.uint8 or values.shape[2] == 4:
        shares = values / np.iinfo(values.dtype).max if values.dtype in (np.uint8, np.uint16) else values
        if shares.dtype.kind != "f" or not ((shares >= -0.01) & (shares <= 1.01)).all():
            raise InputError(
                f"a picture must be uint8, uint16 or floats from 0 to 1, not {values.dtype} up to {values.max()}"
            )
        shares = 1 + (shares[..., :3] - 1) * shares[..., 3:] if shares.shape[2] == 4 else shares
        values = (shares.clip(0, 1) * 255).round().astype(np.uint8)
    return np.ascontiguousarray(values if values.shape[2] == 3 else values.repeat(3, axis=2))
