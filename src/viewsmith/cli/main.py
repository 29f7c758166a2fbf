"""The `viewsmith` command. Only the chosen command's module is imported, so that help comes at once."""

import atexit
import ctypes
import difflib
import gc
import importlib
import platform
import signal
import sys
from importlib.metadata import version

from viewsmith.errors import InputError

COMMANDS = {
    "Make pictures": {
        "demo": "Run the shipped models on procedural scenes",
        "bird": "Turn a forward camera's picture, folder or video into a top view in metres",
        "novel": "Draw new views from posed pictures",
        "view": "Explore a capture, a road picture or a clip in the browser",
        "calibrate": "Find a camera's lens and mount, and write a camera file",
    },
    "Train and measure": {
        "data": "Write procedural streets or rooms to a folder",
        "train": "Train a preset, or resume its run",
        "export": "Write a model, with its geometry, as an ONNX graph",
        "eval": "Score a model beside its baselines",
        "compare": "Train a paper's models on one budget, and write a report of their scores",
        "study": "Make a blind pick-the-best page from a comparison, or tally its answers",
    },
}
EXAMPLES = """Examples:
  viewsmith demo
  viewsmith bird clip.mp4 -o top.mp4
  viewsmith novel photos/ -o orbit.mp4
  viewsmith train bridgegan-small -o runs/first --minutes 10

viewsmith COMMAND --help lists a command's options."""
USER_MISTAKE, INTERRUPTED, CLOSED_PIPE = 2, 130, 141
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, NEVER = -1, -3, -1


def main() -> None:
    keep_freed_memory()
    atexit.register(_skip_the_last_collection)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are cleared away
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Return the exit status: 0, 1 where only part of the input could be done, or 2 for a user's mistake."""
    if not arguments or arguments[0] in ("-h", "--help", "--version"):
        print(f"viewsmith {version('viewsmith')}" if arguments == ["--version"] else _overview())
        return 0
    try:
        return _dispatch(arguments[0], arguments[1:]) or 0
    except BrokenPipeError:
        return CLOSED_PIPE
    except (InputError, OSError) as error:
        print("viewsmith:", *str(error).splitlines(), file=sys.stderr)
        return USER_MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED


def _dispatch(name: str, arguments: list[str]) -> int | None:
    names = [name for group in COMMANDS.values() for name in group]
    if name not in names:
        close = difflib.get_close_matches(name, names, n=1)
        raise InputError(f"no command called {name}; " + (f"did you mean {close[0]}?" if close else "see --help"))
    from viewsmith.cli.parsing import parse

    return parse(importlib.import_module(f"viewsmith.cli.{name}").run, f"viewsmith {name}", arguments)()


def _overview() -> str:
    groups = [
        f"{title}:\n" + "".join(f"  {name:10} {text}\n" for name, text in group.items())
        for title, group in COMMANDS.items()
    ]
    return "\n".join(["viewsmith shows a scene from where no camera stood.\n", *groups, EXAMPLES])


def _skip_the_last_collection() -> None:
    """It takes a third of a second over PyTorch's objects. But without it Triton prints a page about leaks."""
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()


def keep_freed_memory() -> None:
    """glibc hands each large array back to the kernel, and faulting it in again slows every layer."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in (M_TRIM_THRESHOLD, NEVER), (M_MMAP_THRESHOLD, 1 << 30):
            ctypes.CDLL(None).mallopt(option, value)
