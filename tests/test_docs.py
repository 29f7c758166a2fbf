import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from viewsmith import demo
from viewsmith.cli.main import run
from viewsmith.files.pictures import read_picture
from viewsmith.files.video import VideoWriter

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "FRAMES", 2)
        patch.chdir(folder)
        assert run(["demo"]) == 0
        yield folder


@pytest.fixture
def example(home, monkeypatch, capsys):
    def call(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return call


def test_the_manuals_python_runs(home, command, capsys):
    for page in "python.md", "cameras.md":
        for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL):
            exec(code, {})
    printed = capsys.readouterr().out
    assert "Footprint(" in printed
    assert "(240, 320, 3) (240, 320)" in printed
    assert "(36, 64, 64, 3)" in printed
    assert command("bird", "demo/street.jpg", "-o", "top.png").status == 0
    assert command("novel", "demo/room", "-o", "orbit.gif", "--orbit", 2).status == 0


def test_the_live_stream_example(example):
    with VideoWriter(Path("drive.mp4"), 10) as video:
        for index in range(2):
            video.write(read_picture(Path("demo/street.jpg")), index / 10)
    assert example("live_stream.py", "drive.mp4").count("m ahead") == 2


def test_the_own_pairs_example(example, command):
    assert command("data", "streets", "-o", "pairs", "--train", 2, "--test", 0).status == 0
    example("own_pairs.py", "pairs", "runs/mine", "demo/street.jpg", 0.001)
    assert read_picture(Path("runs/mine/top.png")).std() > 10


def test_the_new_recipe_example(example):
    assert Path(example("new_recipe.py", "runs/plain", 2).strip()).is_file()


def test_importing_prints_nothing_and_loads_no_pytorch():
    code = "import sys, viewsmith; assert 'torch' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
