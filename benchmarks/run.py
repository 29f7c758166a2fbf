"""Print the tables of docs/benchmarks.md. Name some of the parts to run only those."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from viewsmith.cli.main import keep_freed_memory

PARTS = "bird", "bridgegan", "gqn", "sweep", "records", "presets", "calls"

if __name__ == "__main__":
    keep_freed_memory()
    sys.path.append(str(Path(__file__).parent.parent / "tests"))  # the plain forms are there
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VIEWSMITH_CACHE"] = scratch
        for part in sys.argv[1:] or PARTS:
            import_module(part).main(Path(scratch))
