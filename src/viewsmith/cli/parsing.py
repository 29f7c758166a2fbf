"""Turns a command's signature into its options, and the parser's complaints into one line."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import tyro

from viewsmith.errors import InputError

Output = Annotated[Path, tyro.conf.arg(aliases=["-o"])]
Command = Callable[..., int | None]


def parse(command: Command, name: str, arguments: list[str]) -> Command:
    """Return the command with its arguments bound."""

    @wraps(command)
    def bind(*positional: Any, **named: Any) -> Command:
        return partial(command, *positional, **named)

    config = tyro.conf.FlagCreatePairsOff, tyro.conf.OmitArgPrefixes, tyro.conf.DisallowNone
    with redirect_stderr(io.StringIO()) as complaint:
        try:
            return tyro.cli(bind, prog=name, args=arguments, config=config)
        except SystemExit as stop:
            if not stop.code:
                raise
    text = re.sub(r"\x1b\[[0-9;]*m|╭.*|[│─╰╯├┤]", " ", complaint.getvalue()).partition("For full helptext")[0]
    raise InputError(f"{' '.join(text.split())} (see {name} --help)")
