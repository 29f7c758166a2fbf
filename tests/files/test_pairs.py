import numpy as np
import pytest

from viewsmith.errors import InputError
from viewsmith.files.pairs import Pair, list_pairs, read_at_size
from viewsmith.files.pictures import write_picture


def touch(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_partners_may_differ_in_extension_and_lone_pictures_get_one_note(tmp_path, capsys):
    touch(tmp_path, "front/10.JPG front/9.jpg front/11.jpg front/._9.jpg front/Thumbs.db")
    touch(tmp_path, "bird/10.png bird/9.png bird/12.png bird/._9.png vehicles/9.png")
    assert list_pairs(tmp_path, "train").pairs == [
        Pair(tmp_path / "front/9.jpg", tmp_path / "bird/9.png", tmp_path / "vehicles/9.png"),
        Pair(tmp_path / "front/10.JPG", tmp_path / "bird/10.png"),
    ]
    (line,) = capsys.readouterr().err.splitlines()
    assert "no partner: 2" in line and "11.jpg" in line


def test_gta_layout(tmp_path):
    touch(tmp_path, "004190.jpg 004190_b.jpg 004191_b.jpg notes.txt")
    assert list_pairs(tmp_path).pairs == [Pair(tmp_path / "004190.jpg", tmp_path / "004190_b.jpg")]


def test_authors_layout_needs_all_three_views(tmp_path):
    touch(tmp_path, "day_car_new/1.jpg day_car_homo/1.png day_car_gt/1.jpg day_car_new/2.jpg day_car_gt/2.jpg")
    (pair,) = list_pairs(tmp_path).pairs
    folders = [path.parent.name for path in (pair.front, pair.homography, pair.bird)]
    assert folders == ["day_car_new", "day_car_homo", "day_car_gt"]


def test_splits_take_the_nearest_camera_file(tmp_path, capsys):
    touch(tmp_path, "camera.yaml train/1.png train/1_b.png test/2.png test/2_b.png test/camera.yaml")
    train, test = list_pairs(tmp_path, "train"), list_pairs(tmp_path, "test")
    assert (train.pairs[0].front.name, train.camera_file) == ("1.png", tmp_path / "camera.yaml")
    assert (test.pairs[0].front.name, test.camera_file) == ("2.png", tmp_path / "test/camera.yaml")
    assert list_pairs(tmp_path / "train", "train") == list_pairs(tmp_path) == train
    assert list_pairs(tmp_path / "test", "test") == test
    assert not capsys.readouterr().err


def test_scoring_a_folder_without_splits_says_so(tmp_path, capsys):
    touch(tmp_path, "1.png 1_b.png")
    train = list_pairs(tmp_path, "train")
    assert not capsys.readouterr().err
    assert list_pairs(tmp_path, "test") == train
    assert "all its pairs are scored" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("", "cannot read"),
        ("front/1.png", "cannot read .*bird"),
        ("front/1.png bird/2.png", "no pairs"),
        ("1.png 1.jpg 1_b.png", "differ only in extension"),
        ("test/1.png test/1_b.png", "no train/"),
    ],
)
def test_mistakes(tmp_path, names, message):
    touch(tmp_path / "pairs", names)
    with pytest.raises(InputError, match=message):
        list_pairs(tmp_path / "pairs", "train")


def test_another_size_is_rescaled_and_another_shape_refused(tmp_path):
    write_picture(tmp_path / "a.png", np.zeros((20, 40, 3), np.uint8))
    assert read_at_size(tmp_path / "a.png", (20, 10)).shape == (10, 20, 3)
    with pytest.raises(InputError, match=r"40×20.*20×20"):
        read_at_size(tmp_path / "a.png", (20, 20))
