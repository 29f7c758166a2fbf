"""Each way of calibrating, from its input to its files. Each returns the lines of its report."""

from dataclasses import replace
from pathlib import Path

from viewsmith.bird.calibration.chessboard import fit_chessboards
from viewsmith.bird.calibration.output import Destination, camera_report, report_line
from viewsmith.bird.calibration.pairs import fit_pairs
from viewsmith.bird.calibration.points import fit_points
from viewsmith.bird.cameras import CameraHints
from viewsmith.bird.pipeline import BirdsEye
from viewsmith.bird.samples import sample_frames
from viewsmith.errors import InputError
from viewsmith.files.pairs import list_pairs
from viewsmith.files.pictures import read_picture
from viewsmith.geometry import LensModel, RoadCamera


def from_pairs(folder: Path, destination: Destination, hints: CameraHints, resolution_m: float | None) -> list[str]:
    pairs = list_pairs(folder).pairs
    fit = fit_pairs(pairs, hints, resolution_m)
    camera, placement = fit.known.camera, fit.placement
    destination.write(read_picture(pairs[0].front), camera.lens, camera.mount, placement)
    return [
        *camera_report(fit.known),
        report_line("resolution_m", placement.resolution_m, fit.resolution_origin),
        report_line("camera_column", placement.camera_column, "estimated"),
        report_line("camera_row", placement.camera_row, "estimated"),
        f"pairs {fit.pairs}, ORB inliers {fit.matches}, "
        f"agreement {fit.agreement.across:.2f} across and {fit.agreement.along:.2f} along the road",
    ]


def from_road(source: Path, destination: Destination, hints: CameraHints) -> list[str]:
    sample = sample_frames(source)
    known = BirdsEye(hints).camera_for(*sample)
    destination.write(sample.frames[0], known.camera.lens, known.camera.mount)
    return camera_report(known)


def from_points(picture_file: Path, points_file: Path, destination: Destination, hints: CameraHints) -> list[str]:
    picture = read_picture(picture_file)
    fit = fit_points(points_file, hints.camera_for(*picture.shape[1::-1]))
    destination.write(picture, fit.known.camera.lens, fit.known.camera.mount)
    return [*camera_report(fit.known), f"points {fit.points}, error {fit.error_px:.2f} px"]


def from_chessboards(
    folder: Path, board: tuple[int, int], model: LensModel, destination: Destination, hints: CameraHints
) -> list[str]:
    """Boards say nothing of the mount, so the file has one only where the hints give it."""
    if hints.file or hints.focal_px is not None or hints.fov_deg is not None:
        raise InputError("--chessboard finds the lens; leave out --camera, --focal and --fov")
    mounted = hints != CameraHints()
    if mounted and None in (hints.height_m, hints.pitch_deg):
        raise InputError("a mount needs both --height and --pitch, as chessboards show neither")
    fit = fit_chessboards(folder, board, model)
    lens = fit.lens
    known = hints.camera_for(lens.width, lens.height)
    mount = known.camera.mount
    known = replace(known, camera=RoadCamera(lens, mount), origins=known.origins | {"focal_px": "estimated"})
    destination.write(read_picture(fit.used[0]), lens, mount if mounted else None)
    return [
        *camera_report(known)[: None if mounted else 2],
        report_line("centre_column", lens.cx, "estimated"),
        report_line("centre_row", lens.cy, "estimated"),
        f"boards {len(fit.used)}, {lens.model} lens, error {fit.error_px:.2f} px",
    ]
