"""The preference study of the BridgeGAN paper's §4.6: its page and key, and the tally of its answers."""

import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, NonNegativeInt, ValidationError

from viewsmith.errors import InputError
from viewsmith.evaluation.comparison.folder import TRUTH, Folder, Record, read_record, write_record
from viewsmith.evaluation.pages.study import PARTS, study_page
from viewsmith.evaluation.scores import bootstrap, estimate_text, text_table
from viewsmith.files.atomic import filling, write_bytes
from viewsmith.files.models import unknown_name
from viewsmith.files.reading import MALFORMED, blaming

PAGE, KEY = "study.html", "key.json"
PAPERS_ENTRIES = "flat", "pix2pix", "cyclegan", "discogan", "cogan", "bridgegan"


class Key(BaseModel):
    study: str
    entries: list[str]
    groups: list[list[str]]
    """For each group, the entry in each slot."""


class Answers(BaseModel):
    study: str
    participant: str
    picks: dict[str, dict[NonNegativeInt, NonNegativeInt]]
    """For each part and group, the slot that was picked."""


def make_study(comparison: Folder, output: Path, names: Sequence[str], groups: int) -> Path:
    """With no `names`, take the paper's six if all are there, and else every finished entry."""
    if not comparison.results.is_file():
        raise InputError(f"{comparison.path} holds no results; run viewsmith compare first")
    if output.is_file() or any(output.glob("[!.]*")):
        raise InputError(f"{output} is not empty, and answers would be useless without their key; choose a new folder")
    results = read_record(comparison.results)
    with blaming(comparison.results, *MALFORMED):
        finished = list(results["entries"])
        # Past the unbroken run of first samples come hard cases, which would bias the study.
        samples = [number for place, number in enumerate(results["shown"]) if number == place][:groups]
    for name in set(names) - set(finished):
        raise unknown_name("finished entry", name, finished)
    entries = list(dict.fromkeys(names or (PAPERS_ENTRIES if set(PAPERS_ENTRIES) <= set(finished) else finished)))
    if len(entries) < 2 or groups < 1:
        raise InputError("a study needs at least two entries and one group")
    shuffler = secrets.SystemRandom()
    key = Key(
        study=secrets.token_hex(8), entries=entries, groups=[shuffler.sample(entries, len(entries)) for _ in samples]
    )
    pictures = [
        (comparison.picture(TRUTH, number), [comparison.picture(name, number) for name in slots])
        for number, slots in zip(samples, key.groups, strict=True)
    ]
    with filling(output) as staging:
        write_bytes(staging / PAGE, study_page(key.study, pictures).encode())
        write_record(staging / KEY, key.model_dump())
    return output / PAGE


def tally(folder: Path, paths: Sequence[Path]) -> Record:
    """Give each entry's share of the picks. Participants count alike, and are what the intervals resample."""
    if not paths:
        raise InputError("name the files of answers after the study's folder")
    with blaming(folder / KEY, ValidationError, fault="is not a study's key"):
        key = Key.model_validate(read_record(folder / KEY))
    sources: dict[str, Path] = {}
    picked: dict[str, list[Counter[str]]] = {part: [] for part in PARTS}
    for path in paths:
        with blaming(path, *MALFORMED, fault="is not a file of answers"):
            answers = Answers.model_validate(read_record(path))
            if answers.study != key.study:
                raise InputError("these answers are to another study")
            if answers.participant in sources:
                raise InputError(f"this participant is also in {sources[answers.participant]}; leave one out")
            sources[answers.participant] = path
            for part, picks in answers.picks.items():
                picked[part] += [Counter(key.groups[group][slot] for group, slot in picks.items())] if picks else []
    return {
        part: {
            "participants": len(counters),
            "picks": sum(counter.total() for counter in counters),
            "shares": {
                entry: bootstrap(np.array([counter[entry] / counter.total() for counter in counters]))
                for entry in (key.entries if counters else [])
            },
        }
        for part, counters in picked.items()
    }


def tally_table(parts: Record) -> str:
    blocks = []
    for part, found in parts.items():
        rows = [[entry, *estimate_text(share, ".1%")] for entry, share in found["shares"].items()]
        heading = f"{part}: {found['picks']} picks; participants: {found['participants']}"
        blocks.append(f"{heading}\n{text_table([['', 'share', '95% interval'], *rows])}" if rows else heading)
    return "\n\n".join(blocks)
