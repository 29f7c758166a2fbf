import re
from pathlib import Path

from viewsmith import demo


def test_the_python_examples_run(tmp_path, monkeypatch, command, capsys):
    monkeypatch.setattr(demo, "FRAMES", 2)
    monkeypatch.chdir(tmp_path)
    assert command("demo").status == 0
    page = (Path(__file__).parent.parent / "docs" / "python.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert "Footprint(" in printed
    assert "(36, 64, 64, 3)" in printed
    assert command("bird", "demo/street.jpg", "-o", "top.png").status == 0
    assert command("novel", "demo/room", "-o", "orbit.gif", "--orbit", 2).status == 0
