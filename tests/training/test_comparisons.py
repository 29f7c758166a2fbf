"""`compare` and `study` from start to finish, on the tiny data of this folder's other tests."""

import json
import re
import shutil

import numpy as np
import pytest

from viewsmith.cli.main import run
from viewsmith.evaluation.comparison import bird
from viewsmith.evaluation.comparison.folder import Folder
from viewsmith.evaluation.pages.markup import data_url
from viewsmith.files.models import read_model
from viewsmith.training.loop import Trainer

GRID = "--ahead", 4, 20, "--side", 8, "--resolution", 0.5
ENTRIES = "flat", "cyclegan", "bridgegan-no-cycle", "bridgegan"


def results(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.fixture(scope="module")
def options(pairs):
    settings = "network.width=4", "batch_size=1", "weights.feature=0", "side_every=1"
    return "compare", "bird", "--data", pairs, *GRID, "--steps", 2, "--lpips", "none", "--set", *settings


@pytest.fixture(scope="module", autouse=True)
def _short_detector():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bird, "DETECTOR_STEPS", 2)
        yield


@pytest.fixture(scope="module")
def finished(tmp_path_factory, options):
    folder = tmp_path_factory.mktemp("compared")
    assert run([str(part) for part in (*options, "-o", folder, "--entries", *ENTRIES)]) == 0
    return folder


@pytest.fixture
def compared(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "compared")


def test_the_bird_comparison_scores_as_eval_does(command, finished, pairs):
    found = results(finished)
    assert tuple(found["entries"]) == ENTRIES
    assert "pix2pix" in found["unfinished"]
    alone = command("eval", finished / "runs" / "cyclegan", "--data", pairs, "--lpips", "none", "--json")
    for row, name in ("model", "cyclegan"), ("flat", "flat"):
        wanted = json.loads(alone.out)["scores"][row]["ssim"]
        assert found["entries"][name]["scores"]["ssim"]["mean"] == pytest.approx(wanted, abs=1e-4)
    flat, whole = found["entries"]["flat"], found["entries"]["bridgegan"]
    gap = flat["scores"]["ssim"]["mean"] - whole["scores"]["ssim"]["mean"]
    assert flat["ssim_gap"]["mean"] == pytest.approx(gap, abs=1e-4)
    assert (whole["training"]["samples_seen"], whole["remarks"]) == (2, ["Also learned from vehicle masks."])
    assert whole["vehicles"]["vehicles"] == found["true_pictures"]["vehicles"] > 0


def test_the_report_has_every_part_and_loads_nothing(finished, pairs):
    page = (finished / "report.html").read_text()
    for words in "Table 2", "Table 3", "Hard cases", "Invented vehicles", "minutes of training", "Discriminator":
        assert words in page
    assert {source[:11] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/"}
    assert str(pairs) not in page + (finished / "results.json").read_text()


def test_pairs_that_come_already_warped_are_compared_without_lift_or_counts(command, pairs, tmp_path):
    for split in "train", "test":
        for ours, theirs in ("front", "day_car_new"), ("bird", "day_car_homo"), ("bird", "day_car_gt"):
            shutil.copytree(pairs / split / ours, tmp_path / "data" / split / theirs)
    options = "--data", tmp_path / "data", *GRID, "--steps", 1, "--lpips", "none", "--entries", "pix2pix"
    assert command("compare", "bird", "-o", tmp_path / "out", *options).status == 0
    assert "lift" not in results(tmp_path / "out")["unfinished"]
    assert "Not counted" in (tmp_path / "out" / "report.html").read_text()


def test_a_baselines_file_draws_top_views(command, finished, pairs, tmp_path):
    picture, model = pairs / "test" / "front" / "000000.jpg", finished / "runs" / "cyclegan"
    arguments = "bird", picture, "-o", tmp_path / "top.png", "--camera", pairs / "camera.yaml", "--model", model
    assert "a CycleGAN draws only the grid" in command(*arguments).err
    assert (command(*arguments, *GRID).status, (tmp_path / "top.png").exists()) == (0, True)


def test_a_stopped_comparison_goes_on_to_the_same_scores(command, compared, finished, options, monkeypatch):
    shutil.rmtree(compared / "runs" / "cyclegan")
    (compared / "scores" / "cyclegan.json").unlink()
    arguments, fit = (*options, "-o", compared, "--entries", *ENTRIES), Trainer.fit
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "fit", lambda trainer, stop, on_save: (stop.set(), fit(trainer, stop, on_save)))
        assert command(*arguments).status == 130
    resumed = command(*arguments)
    assert "cyclegan (1 of 1)" in resumed.err
    assert "after step 1" in resumed.err
    again, before = (results(folder)["entries"]["cyclegan"] for folder in (compared, finished))
    assert again["per_sample"] == before["per_sample"]
    assert len(again["by_time"]) == 2
    weights = [read_model(folder / "runs" / "cyclegan").weights for folder in (compared, finished)]
    assert all(np.array_equal(weights[0][name], weights[1][name]) for name in weights[0])


def test_a_users_model_joins_under_its_own_name_as_text(command, compared, options, tmp_path):
    own = tmp_path / "<img src=x>.safetensors"
    for twin in "bridgegan", "cyclegan":  # the file changes, and is scored again
        shutil.copy(compared / "runs" / twin / "model.safetensors", own)
        assert command(*options, "-o", compared, "--entries", "flat", "--models", own).status == 0
        entries = results(compared)["entries"]
        assert entries["<img src=x>"]["per_sample"] == entries[twin]["per_sample"]
    assert "Trained elsewhere" in entries["<img src=x>"]["remarks"][0]
    page = (compared / "report.html").read_text()
    assert ("<img src=x>" in page, "&lt;img src=x&gt;" in page) == (False, True)


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("did you mean pix2pix", ["--entries", "pix2px"]),
        ("did you mean batch_size", ["batchsize=2"]),
        ("multiples of 64", ["network.halvings=5"]),
        ("--resolution", ["network.grid.far_m=20"]),
        ("does not draw top views", ["--entries", "flat", "--models", "gaqn-small"]),
        ("not both", ["--minutes", 1]),
        ("--count must be above zero", ["--count", 0]),
        ("for compare novel", ["--views", 2]),
    ],
)
def test_mistakes_leave_no_comparison(refused, options, tmp_path, words, arguments):
    refused(words, *options, *arguments, "-o", tmp_path / "new")


def test_a_folder_takes_only_its_own_comparison(refused, compared, options, tmp_path):
    refused("seed was 0, now 1", *options, "-o", compared, "--seed", 1)
    refused("is not a comparison", *options, "-o", tmp_path)
    Folder(compared).write_pictures("truth", {0: np.zeros((32, 32, 3), np.uint8)})
    refused("test pictures have changed", *options, "-o", compared)


def test_the_novel_comparison_scores_as_eval_does(command, rooms, tmp_path):
    settings = "network.encoder=pyramid", "network.encoder_width=16", "network.hidden=4", "most_views=2", "batch_size=1"
    shared, names = ("--data", rooms, "--views", 2, "--count", 1), ("nearest-view", "gaqn", "sweep")
    arguments = "compare", "novel", "-o", tmp_path, *shared, "--steps", 2, "--entries", *names, "--set", *settings
    assert command(*arguments).status == 0
    entries = results(tmp_path)["entries"]
    alone = json.loads(command("eval", tmp_path / "runs" / "gaqn", *shared, "--json").out)["scores"]
    for row, name in ("model", "gaqn"), ("nearest view", "nearest-view"):
        assert entries[name]["scores"]["psnr"]["mean"] == pytest.approx(alone[row]["psnr"], abs=0.05)
    assert entries["gaqn"]["scores"]["kl"]["mean"] == pytest.approx(alone["posterior"]["kl"], abs=1e-3)
    assert [point["views"] for point in entries["sweep"]["by_views"]] == [1, 2, 3, 4]
    assert "context views</text>" in (tmp_path / "report.html").read_text()


@pytest.fixture
def study(command, finished, tmp_path):
    assert command("study", "make", finished, "-o", tmp_path / "study", "--entries", "flat", "cyclegan").status == 0
    return tmp_path / "study"


def scripted_answers(study, name, favourite):
    """Pick one entry in every group of the part with the truth."""
    key, path = json.loads((study / "key.json").read_text()), study.parent / f"{name}.json"
    picks = {group: slots.index(favourite) for group, slots in enumerate(key["groups"])}
    path.write_text(json.dumps({"study": key["study"], "participant": name, "picks": {"with truth": picks}}))
    return path


def test_the_study_is_blind_and_its_key_is_right(study, finished):
    page, key = (study / "study.html").read_text(), json.loads((study / "key.json").read_text())
    assert "cyclegan" not in page
    groups = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["groups"]
    assert len(groups) == 2
    for number, (group, slots) in enumerate(zip(groups, key["groups"], strict=True)):
        assert group["pictures"] == [data_url(Folder(finished).picture(name, number)) for name in slots]


def test_the_tally_gives_each_entrys_share(command, study):
    files = [scripted_answers(study, str(n), entry) for n, entry in enumerate(["flat"] * 3 + ["cyclegan"])]
    parts = json.loads(command("study", "tally", study, *files, "--json").out)
    assert {name: one["mean"] for name, one in parts["with truth"]["shares"].items()} == {
        "flat": 0.75,
        "cyclegan": 0.25,
    }
    assert (parts["with truth"]["picks"], parts["without truth"]["participants"]) == (8, 0)
    assert "75.0%" in command("study", "tally", study, *files).out


def test_wrong_answers_and_a_second_study_over_the_first_are_refused(refused, study, finished):
    good = scripted_answers(study, "a", "flat")
    refused("also in", "study", "tally", study, good, good)
    for words, change in (
        ("another study", {"study": "other"}),
        ("not a file of answers", {"picks": {"with truth": {"0": 9}}}),
        ("not a file of answers", {"picks": 3}),
    ):
        (bad := study.parent / "bad.json").write_text(json.dumps(json.loads(good.read_text()) | change))
        refused(words, "study", "tally", study, bad)
    refused("not empty", "study", "make", finished, "-o", study)
    refused("holds no results", "study", "make", study, "-o", study.parent / "new")
    refused("two entries", "study", "make", finished, "-o", study.parent / "new", "--entries", "flat")
