import io
import struct
import sys
import zlib
from contextlib import suppress

import numpy as np
import pytest
from files.damage import damaged, seeded
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from viewsmith.errors import InputError
from viewsmith.files import pictures

PICTURE = np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8).repeat(16, 0).repeat(16, 1)


def encoded(image, kind, **options):
    image.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def png_claiming(width, height):
    data = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("suffix", [".png", ".PNG", ".webp", ".tif", ".bmp"])
def test_lossless_round_trip(tmp_path, suffix):
    pictures.write_picture(path := tmp_path / f"caf\udce9{suffix}", PICTURE)
    assert (pictures.read_picture(path) == PICTURE).all()
    assert (np.asarray(Image.open(path).convert("RGB")) == PICTURE).all()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "RGB"), ("JPEG", "CMYK"), ("PNG", "RGB"), ("PNG", "RGBA"), ("TIFF", "RGB"), ("WEBP", "RGB")],
)
def test_a_sideways_picture_is_read_upright(tmp_path, kind, mode):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = tmp_path / "sideways"
    path.write_bytes(encoded(Image.fromarray(np.rot90(PICTURE)).convert(mode), kind, exif=exif))
    assert pictures.picture_size(path) == (48, 32)
    assert abs(pictures.read_picture(path).astype(int) - PICTURE).mean() < 8


def test_transparency_lies_over_white():
    rgba = Image.fromarray(np.array([[[0, 0, 0, 0], [0, 100, 0, 128], [9, 8, 7, 255]]], np.uint8))
    picture = pictures.decode_picture(encoded(rgba, "PNG"), "a")
    assert picture.tolist() == [[[255, 255, 255], [127, 177, 127], [9, 8, 7]]]


def test_16_bit_grey_keeps_its_tone(tmp_path):
    pictures.write_picture(path := tmp_path / "depth.png", np.full((2, 2), 100 * 257, np.uint16))
    assert np.asarray(Image.open(path))[0, 0] == 100 * 257
    assert (pictures.read_picture(path) == 100).all()
    with pytest.raises(InputError, match=r"depth\.jpg.*16 bits"):
        pictures.write_picture(tmp_path / "depth.jpg", np.zeros((2, 2), np.uint16))


def test_float_pixels_are_refused():
    with pytest.raises(InputError, match="floating-point"):
        pictures.decode_picture(encoded(Image.new("F", (2, 2)), "TIFF"), "a")


def test_indexed_png_has_8_bits_however_few_its_colours(tmp_path):
    pictures.write_indexed(path := tmp_path / "a.png", np.array([[0, 1]]), [(1, 2, 3), (4, 5, 6)])
    assert path.read_bytes()[24:26] == bytes([8, 3])
    assert np.asarray(Image.open(path)).tolist() == [[0, 1]]
    assert pictures.read_picture(path).tolist() == [[[1, 2, 3], [4, 5, 6]]]


@pytest.mark.parametrize(
    ("tags", "focal_px"),
    [
        ({"FocalLengthIn35mmFilm": 36}, 48),
        ({"FocalLength": 10.0, "FocalPlaneXResolution": 254.0, "ExifImageWidth": 96}, 50),
        ({"FocalLength": 4.0, "FocalLengthIn35mmFilm": 0}, None),
    ],
)
def test_exif_focal(tmp_path, tags, focal_px):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in tags.items()}
    Image.fromarray(PICTURE).save(path := tmp_path / "a.jpg", exif=exif)
    assert pictures.exif_focal_px(path) == pytest.approx(focal_px)


def test_folders_are_listed_in_natural_order_without_hidden_files(tmp_path):
    for name in ["10.png", "9.JPG", "._9.png", ".DS_Store", "Thumbs.db"]:
        (tmp_path / name).touch()
    (tmp_path / "folder.png").mkdir()
    assert [path.name for path in pictures.list_pictures(tmp_path)] == ["9.JPG", "10.png"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_cut_off_picture_is_named_and_nothing_else_is_printed(kind, capfd):
    with pytest.raises(InputError, match=r"^half is damaged"):
        pictures.decode_picture(encoded(Image.fromarray(PICTURE), kind)[:-40], "half")
    assert capfd.readouterr().err == ""


def test_the_size_limit_admits_200_megapixels(tmp_path):
    (path := tmp_path / "big.png").write_bytes(png_claiming(16320, 12240))
    assert pictures.picture_size(path) == (16320, 12240)
    with pytest.raises(InputError, match="40000×40000 pixels is past the limit"):
        pictures.decode_picture(png_claiming(40000, 40000), "huge")


def test_heic_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"a\.heic.*\[heic\]"):
        pictures.decode_picture(b"\0\0\0\x18ftypheic", "a.heic")


def test_heic():
    pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(PICTURE)).save(data := io.BytesIO(), quality=95)
    assert abs(pictures.decode_picture(data.getvalue(), "a").astype(int) - PICTURE).mean() < 6


def test_wrong_paths(tmp_path):
    with pytest.raises(InputError, match=r"absent\.png: No such file"):
        pictures.read_picture(tmp_path / "absent.png")
    with pytest.raises(InputError, match=r"a\.txt.*must end in \.png"):
        pictures.write_picture(tmp_path / "a.txt", PICTURE)


@pytest.mark.filterwarnings("ignore")
@seeded
@given(st.one_of([damaged(encoded(Image.fromarray(PICTURE), kind)) for kind in ["JPEG", "PNG", "WEBP", "TIFF"]]))
def test_any_bytes(data):
    with suppress(InputError):
        picture = pictures.decode_picture(data, "a")
        assert (picture.dtype, picture.shape[2:]) == (np.uint8, (3,))
