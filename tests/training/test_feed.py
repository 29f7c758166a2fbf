import itertools
import subprocess
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest
import torch

from viewsmith.bird.data import StreetTriples, TripleBatches
from viewsmith.geometry import GroundGrid
from viewsmith.training import feed


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:This process .* is multi-threaded")
def test_workers_give_the_same_batches_while_opencv_has_threads(monkeypatch, request):
    """Only a GPU run has workers."""
    streets = StreetTriples("train", GroundGrid(resolution_m=0.8), 2)
    source = feed.Feed(TripleBatches(streets, 0, augment=True), 2, 0, 1)
    wanted = [source[step] for step in (3, 4)]
    request.addfinalizer(lambda threads=cv2.getNumThreads(): cv2.setNumThreads(threads))  # noqa: B008
    cv2.setNumThreads(8)
    cv2.GaussianBlur(np.zeros((2000, 2000, 3), np.uint8), (9, 9), 2)
    monkeypatch.setattr(feed, "_workers", lambda _: 2)
    with closing(source.from_step(3, torch.device("cpu"))) as batches:
        torch.testing.assert_close(list(itertools.islice(batches, 2)), wanted, rtol=0, atol=0)
    assert cv2.getNumThreads() == 8


SCRIPT = """
import torch
from viewsmith.training import feed

class Numbers:
    def batch(self, step, numbers):
        return {"numbers": torch.tensor(numbers)}

feed._workers = lambda _: 1
print(next(feed.Feed(Numbers(), 2, 0, 1).from_step(3, torch.device("cpu")))["numbers"].tolist())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a script needs its __main__ guard")
def test_workers_do_not_run_the_users_script_again(tmp_path):
    (script := tmp_path / "mine.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, script], text=True, timeout=120) == "[6, 7]\n"
