"""One camera, and the top views' place on the ground, from a folder of pairs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from viewsmith.bird.calibration.alignment import Agreement, agreement, align
from viewsmith.bird.calibration.guess import Guess, as_estimated, not_given
from viewsmith.bird.calibration.matching import match
from viewsmith.bird.calibration.search import rough_guesses
from viewsmith.bird.calibration.views import GreyPairs, scaled
from viewsmith.bird.cameras import CameraHints, KnownCamera, Origin
from viewsmith.errors import InputError
from viewsmith.files.pairs import Pair, read_at_size
from viewsmith.files.pictures import picture_size
from viewsmith.geometry import Array, GroundGrid, TopViewPlacement
from viewsmith.progress import note

MOST_PAIRS, SEARCH_PAIRS, CANDIDATES = 16, 5, 6
FRONT_SIDE_PX, TOP_SIDE_PX, COARSE_TOP_SIDE_PX, SMALLEST_SIDE_PX = 800, 480, 160, 48
LEAST_ACROSS, LEAST_ALONG, FIRM_ALONG = 0.15, 0.04, 0.15
LEAST_EVIDENCE = 50
"""About twice what the search finds in a mismatched pair of procedural streets."""
MOST_SPAN_IN_HEIGHTS = 200


@dataclass(frozen=True)
class PairFit:
    known: KnownCamera
    placement: TopViewPlacement
    resolution_origin: Origin
    pairs: int
    matches: int
    agreement: Agreement


def fit_pairs(pairs: Sequence[Pair], hints: CameraHints, resolution_m: float | None = None) -> PairFit:
    if pairs[0].homography:
        raise InputError("these pairs are already warped, so they need no camera")
    if resolution_m is not None and not 0 < resolution_m < np.inf:
        raise InputError(f"--resolution must be above zero, not {resolution_m:g}")
    front_size, top_size = picture_size(pairs[0].front), picture_size(pairs[0].bird)
    known = hints.camera_for(*front_size)
    chosen = [pairs[index] for index in _spread(len(pairs), MOST_PAIRS)]
    fronts, _ = _read_grey([pair.front for pair in chosen], front_size, FRONT_SIDE_PX)
    tops, top_factor = _read_grey([pair.bird for pair in chosen], top_size, TOP_SIDE_PX)

    start = Guess.of_camera(replace(known.camera, lens=known.camera.lens.resized(*fronts.shape[:0:-1])))
    # Pictures show only the height in top-view pixels, so it takes both scales to hold that.
    free = [name for name in not_given(known) if name != "height"] + ["column", "row"]
    if resolution_m and known.origins["height_m"] == "given":
        start = start.rescaled(top_factor / resolution_m)
        if not 1 <= (span := max(tops.shape[1:]) / start.height) <= MOST_SPAN_IN_HEIGHTS:
            raise InputError(
                f"the top views would span {span:.3g} camera heights; --height and --resolution are in metres"
            )
    else:
        free.append("height")
    matches, agreed = 0, Agreement(0, 0, 0)
    with suppress(InputError):  # a fit with nothing to hold it drifts to an impossible camera
        guess, matches, agreed = _fit(GreyPairs(fronts, tops), start, free)
    _refuse_poor(agreed)

    lens = known.camera.lens
    guess = replace(guess, base_lens=lens, focal_px=lens.fx * (guess.focal_px / start.focal_px)).rescaled(
        1 / top_factor
    )
    resolution_m, resolution_origin, height_origin = _scale(known, guess.height, top_size, resolution_m)
    found = as_estimated(guess.rescaled(resolution_m).camera, known)
    found = replace(found, origins=found.origins | {"height_m": height_origin})
    placement = TopViewPlacement(resolution_m, guess.column, guess.row)
    return PairFit(found, placement, resolution_origin, len(chosen), matches, agreed)


def _fit(pairs: GreyPairs, start: Guess, free: Sequence[str]) -> tuple[Guess, int, Agreement]:
    few = _spread(len(pairs.tops), SEARCH_PAIRS)
    sample = GreyPairs(pairs.fronts[few], pairs.tops[few])
    factor = min(1, COARSE_TOP_SIDE_PX / max(pairs.tops.shape[1:]))
    coarse = sample.with_tops_scaled(factor)
    candidates = []
    for guess in rough_guesses(sample, start, free, CANDIDATES):
        with suppress(InputError):
            candidates.append(align(coarse, align(coarse, guess.rescaled(factor), free, 2, 8), free, 1, 10))
    # Pairs that the search has not seen tell a true peak from a lucky one.
    judge = pairs.with_tops_scaled(factor)
    rough = max(candidates, key=lambda guess: agreement(judge, guess).evidence, default=start).rescaled(1 / factor)
    matched, matches = match(pairs, rough, free)
    guess = max(matched, rough, key=lambda guess: agreement(pairs, guess).evidence)
    guess = align(pairs, align(pairs, guess, free, 2, 6), free, 1, 12)
    return guess, matches, agreement(pairs, guess)


def _refuse_poor(agreed: Agreement) -> None:
    if agreed.across < LEAST_ACROSS or agreed.along < LEAST_ALONG or agreed.evidence < LEAST_EVIDENCE:
        raise InputError(
            f"no one camera fits these pairs (agreement {agreed.across:.2f} across and {agreed.along:.2f} "
            f"along the road, over {agreed.pixels:,} pixels): check that partners show the same moment with "
            "forward up, add pairs, or give what you know of --fov, --pitch, --roll and --yaw"
        )
    if agreed.along < FIRM_ALONG:
        note("the fit is loose: the ground may not be flat, or the camera may move between pairs")


def _scale(
    known: KnownCamera, height_px: float, top_size: tuple[int, int], resolution_m: float | None
) -> tuple[float, Origin, Origin]:
    """Return metres a pixel, where that came from, and where the height did."""
    height_given, grid = known.origins["height_m"] == "given", GroundGrid()
    if resolution_m:
        return resolution_m, "given", "given" if height_given else "estimated"
    if height_given:
        return known.camera.mount.height_m / height_px, "estimated", "given"
    if top_size == (grid.columns, grid.rows):
        return grid.resolution_m, "assumed", "estimated"
    return known.camera.mount.height_m / height_px, "estimated", "assumed"


def _spread(total: int, most: int) -> Array:
    """Neighbours in a recording show the same place."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)


def _read_grey(paths: Sequence[Path], size: tuple[int, int], longest_px: int) -> tuple[Array, float]:
    factor = min(1, longest_px / max(size))
    if min(size) * factor < SMALLEST_SIDE_PX:
        raise InputError(f"{paths[0]} is {size[0]}×{size[1]}, too small or too narrow to match")
    greys = [scaled(cv2.cvtColor(read_at_size(path, size), cv2.COLOR_RGB2GRAY), factor) for path in paths]
    return np.stack(greys).astype(np.float32), factor
