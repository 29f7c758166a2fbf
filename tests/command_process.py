"""The command in a real process of its own, forked from a server that has paid for the imports once."""

import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

import torch

from viewsmith.cli.main import main

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["viewsmith.presets", "viewsmith.training.loop", "torch._dynamo"])


def without_noise(replace=setattr):
    """Each rank or part draws noise of its own, so runs are compared over those without any."""
    replace(torch, "randn", torch.zeros)
    replace(torch, "randn_like", torch.zeros_like)


def killed_in_the_third_save():
    calls = iter(range(99))

    def fsync(file):
        if next(calls) == 5:  # after the settings, and two checkpoints with their models
            os.ftruncate(file, 1000)
            os.kill(os.getpid(), signal.SIGKILL)

    os.fsync = fsync


def _child(arguments, prepare, environment, log):
    os.environ.update(environment)
    os.dup2(os.open(log, os.O_WRONLY), 2)
    torch.set_num_threads(1)
    if prepare:
        prepare()
    sys.argv[1:] = arguments
    main()


class CommandProcess:
    def __init__(self, *arguments, prepare=None, **environment):
        self.log = tempfile.NamedTemporaryFile()  # noqa: SIM115 (closed by finish)
        environment |= {"CUDA_VISIBLE_DEVICES": ""}  # a GPU's sums do not repeat bit for bit, and ranks need one each
        job = list(map(str, arguments)), prepare, os.environ | environment, self.log.name
        self.process = CONTEXT.Process(target=_child, args=job, daemon=True)
        self.process.start()

    def finish(self, status=0):
        """Wait for this exit status, and return what went to stderr."""
        self.process.join(200)
        with self.log:
            errors = Path(self.log.name).read_text()
        assert self.process.exitcode == status, errors
        return errors
