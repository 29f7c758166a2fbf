"""The scene generators, through the command, on all cores and with their files written."""

import subprocess
import sys
import tempfile
import time


def whole_command(world, count):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        line = [sys.executable, "-m", "viewsmith", "data", world, "-o", folder, "--train", str(count), "--test", "0"]
        subprocess.run(line, check=True, capture_output=True)
        return time.perf_counter() - start


if __name__ == "__main__":
    whole_command("rooms", 1)  # compiles the ray caster, if this is its first use
    print(f"Streets: {1000 / whole_command('streets', 1000):.0f} pairs/s")
    print(f"Rooms: {40_000 / whole_command('rooms', 4000):.0f} frames/s")
