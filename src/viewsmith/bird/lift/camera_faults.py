"""What real cameras do to a picture and the ray caster does not."""

import cv2
import numpy as np
import scipy.fft

from viewsmith.geometry import Array, Mask
from viewsmith.scenes.seeds import Rng, pick, random_colour


def degraded(rng: Rng, picture: Array) -> Array:
    """Change exposure, colour, sharpness and noise, and compress."""
    size = picture.shape[1::-1]
    saturation = rng.uniform(0.4, 1.5)
    metering = (105 / (picture[::8, ::8].mean() + 5)) ** rng.uniform(0.1, 0.9)
    colours = (
        metering
        * (saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.04, (3, 3)))
        * np.exp(rng.normal(0, 0.2))
    )
    picture = cv2.transform(picture, colours)
    for cells, spread in (
        ((3, 6), 0.15),
        ((20, 48), 0.07),
        ((80, 192), 0.08),
    ):  # uneven light, dirt, fine texture
        if rng.random() < 0.6:
            gains = (128 * np.exp(rng.normal(0, spread * rng.random(), cells))).clip(0, 255).astype(np.uint8)
            picture = cv2.multiply(picture, cv2.cvtColor(cv2.resize(gains, size), cv2.COLOR_GRAY2RGB), scale=1 / 128)
    if rng.random() < 0.3:
        picture = _roughened(rng, picture)
    levels = (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.25))
    levels += rng.uniform(-0.3, 0.9) * levels * (1 - levels) * (2 * levels - 1)
    veil = rng.uniform(-0.05, 0.05) if rng.random() < 0.8 else rng.uniform(0, 0.25)
    picture = cv2.LUT(picture, ((veil + levels * (1 - veil)).clip(0, 1) * 255).astype(np.uint8))
    softness = pick(rng, [0, rng.uniform(0, 1), rng.uniform(-1.2, 0), rng.uniform(-1.2, 0)])
    picture = cv2.addWeighted(
        picture, 1 - softness, cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.6, 1.4)), softness, 0
    )
    if rng.random() < 0.4:
        reach = int(rng.integers(2, 12))
        picture = cv2.addWeighted(picture, 1, rng.integers(0, 2 * reach + 1, picture.shape, np.uint8), 1, -reach)
    if rng.random() < 0.4:
        jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))))[1]
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return picture


def _roughened(rng: Rng, picture: Array) -> Array:
    """Scale each frequency at random, the high ones most (Chattopadhyay et al., 2023): renders lack such variety."""
    spectrum = scipy.fft.rfft2(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32))
    frequency = np.hypot(np.fft.fftfreq(picture.shape[0])[:, None], np.fft.rfftfreq(picture.shape[1]))
    spread = rng.uniform(0, 0.08) + rng.uniform(0.2, 1.4) * frequency
    gains = spread.astype(np.float32) * rng.standard_normal(spectrum.shape, np.float32)
    change = scipy.fft.irfft2(spectrum * gains * (frequency > 0.02), picture.shape[:2])
    return cv2.add(picture, cv2.cvtColor(change, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)


def with_bonnet(rng: Rng, picture: Array, plane: Array, top: float) -> tuple[Array, Mask]:
    """Cover the picture with a bonnet or dashboard from `top` down. `plane` has each pixel's x / z and y / z."""
    x = plane[..., 0] - rng.normal(0, 0.08)
    inside = plane[..., 1] - top - rng.uniform(-0.02, 0.3) * x * x - rng.normal(0, 0.02) * x
    colour = 255 * pick(rng, [random_colour(rng), random_colour(rng, saturation=(0, 0.15), value=(0.02, 0.3))])
    shade = 1 + rng.uniform(0, 0.4) * np.sin(inside * rng.uniform(10, 120) + x * rng.normal(0, 4))
    mirror, shine = cv2.blur(picture[::-1], (int(rng.integers(2, 15)),) * 2), rng.uniform(0, 0.6)
    covered, result = inside > 0, picture.copy()
    result[covered] = (shade[covered][:, None] * colour * (1 - shine) + mirror[covered] * shine).clip(0, 255)
    return result, covered
