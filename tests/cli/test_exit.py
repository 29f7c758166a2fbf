import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.mark.skipif(find_spec("triton") is None, reason="only PyTorch's CUDA build brings Triton")
def test_a_command_that_loaded_triton_ends_quietly():
    """Training and export load it."""
    script = "import triton; from viewsmith.cli.main import main; main()"
    ended = subprocess.run([sys.executable, "-c", script, "--version"], capture_output=True, text=True, check=True)
    assert ended.stderr == ""
