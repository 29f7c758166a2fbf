"""viewsmith study"""

import json
from pathlib import Path
from typing import Annotated, Literal

import tyro

from viewsmith.errors import InputError


def run(
    action: Literal["make", "tally"],
    folder: Path,
    answers: tuple[Path, ...] = (),
    /,
    output: Annotated[Path | None, tyro.conf.arg(aliases=["-o"])] = None,
    entries: tuple[str, ...] = (),
    groups: int = 110,
    as_json: Annotated[bool, tyro.conf.arg(name="json")] = False,
) -> None:
    """Make a blind pick-the-best page from a comparison, or tally its answers.

    Examples: viewsmith study make runs/bird -o study; viewsmith study tally study answers-*.json

    Args:
        action: Make a study, or tally one.
        folder: To make: a comparison's folder. To tally: the study's.
        answers: To tally: the files that participants saved.
        output: To make: a new folder for study.html, to send out, and key.json, to keep.
        entries: To make: whose pictures; by default the BridgeGAN paper's six, or else all that are finished.
        groups: To make: at most this many test samples. Each is asked without the true picture, then with it.
        as_json: To tally: print JSON in place of tables.
    """
    from viewsmith.evaluation.comparison.folder import Folder
    from viewsmith.evaluation.study import make_study, tally, tally_table

    if action == "tally":
        if output or entries:
            raise InputError("-o and --entries are for study make")
        parts = tally(folder, answers)
        print(json.dumps(parts) if as_json else tally_table(parts))
    elif output is None or answers:
        raise InputError("study make takes a comparison's folder, and a new folder after -o")
    else:
        print(make_study(Folder(folder), output, entries, groups))
