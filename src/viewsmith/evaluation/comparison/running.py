"""Trains and scores the entries that are not yet done, and writes the report after each."""

import hashlib
import json
import os
import platform
from pathlib import Path

import numpy as np
import torch

from viewsmith.errors import InputError
from viewsmith.evaluation.comparison.folder import TRUTH, Record, read_record, write_record
from viewsmith.evaluation.comparison.job import CURVE_SAMPLES, Entry
from viewsmith.evaluation.comparison.plan import Plan
from viewsmith.evaluation.comparison.results import gather_results
from viewsmith.evaluation.comparison.snapshots import keep_snapshot, snapshots
from viewsmith.evaluation.pages.report import report_page
from viewsmith.files.atomic import write_bytes
from viewsmith.files.models import locate_model, read_model
from viewsmith.nn.device import best_device
from viewsmith.progress import note
from viewsmith.training.loop import train
from viewsmith.training.run import Run

LOSSES, LOSS_POINTS = ("adversarial", "discriminator", "negative_elbo"), 150
SAME_PICTURE_LEVELS = 1.0


def compare(plan: Plan, entries: list[Entry]) -> Record:
    """Return the results of all that the folder holds, also from earlier calls."""
    folder, job = plan.folder, plan.job
    folder.check(plan.describe())
    _check_test_set(plan)
    pending = [(entry, plan.run(entry)) for entry in entries if not _is_done(plan, entry)]
    for entry, run in pending:  # a mistake should show now, and not hours in
        if run:
            run.preset.build(run.data, run.seed)
        elif entry.model:
            job.check(locate_model(entry.model))

    with folder.held():
        folder.check(plan.describe())
        write_record(folder.asked, plan.describe())
        if not folder.survey.exists():
            _survey(plan)
    for number, (entry, run) in enumerate(pending, 1):
        note(f"{entry.name} ({number} of {len(pending)})")
        if run:
            if run.minutes:
                job.prepare(run.preset)
            train(run, on_save=keep_snapshot)
        _score(plan, entry, run)
        if number < len(pending):
            _report(plan)
    return _report(plan)


def _check_test_set(plan: Plan) -> None:
    truth = plan.job.first_truth()
    if plan.folder.survey.exists():
        before = plan.folder.picture(TRUTH, 0)
        if before.shape != truth.shape or abs(before.astype(float) - truth).mean() > SAME_PICTURE_LEVELS:
            raise InputError(f"the test pictures have changed since {plan.folder.path} was begun; use a new folder")


def _digest(entry: Entry) -> str | None:
    return hashlib.sha256(locate_model(entry.model).read_bytes()).hexdigest() if entry.model else None


def _is_done(plan: Plan, entry: Entry) -> bool:
    """A model file that has changed is scored again."""
    path = plan.folder.scores(entry.name)
    return path.exists() and read_record(path).get("sha256") == _digest(entry)


def _survey(plan: Plan) -> None:
    survey = plan.job.survey()
    for row, pictures in survey.pictures.items():
        plan.folder.write_pictures(row, pictures)
    record = {"shown": list(survey.pictures[TRUTH]), "cases": survey.cases, "true_counts": survey.true_counts}
    write_record(plan.folder.survey, record)


def _score(plan: Plan, entry: Entry, run: Run | None) -> None:
    job, folder = plan.job, plan.folder
    model = run.model_path if run else locate_model(entry.model) if entry.model else None
    scored = job.score(model, read_record(folder.survey)["shown"])
    training = read_model(model).training if model else {}
    by_time = [
        {"seconds": read_model(path).training["seconds"], "ssim": job.quick_ssim(path)}
        for path in (snapshots(run) if run else [])
    ]
    last = float(np.mean(scored.per_sample["ssim"][:CURVE_SAMPLES]))
    folder.write_pictures(entry.name, scored.pictures)
    record = {
        "sha256": _digest(entry),
        "trained_here": run is not None,
        "training": {key: training.get(key) for key in ("preset", "seed", "samples_seen", "seconds")},
        "hardware": _hardware() if run else None,
        "remarks": _remarks(plan, entry, run, training),
        "by_time": [*by_time, {"seconds": training.get("seconds"), "ssim": last}],
        "by_views": [{"views": views, "ssim": value} for views, value in scored.by_views.items()],
        "losses": _losses(run.folder / "losses.jsonl") if run else [],
        "per_sample": {metric: np.round(values, 5).tolist() for metric, values in scored.per_sample.items()},
    }
    write_record(folder.scores(entry.name), record)


def _remarks(plan: Plan, entry: Entry, run: Run | None, training: Record) -> list[str]:
    remarks = []
    if entry.model:
        remarks.append("Trained elsewhere, on its own data and budget.")
    if training.get("from"):
        remarks.append("It began from an earlier model, whose training is not counted.")
    if run and (supervision := plan.job.supervision(run.preset)):
        remarks.append(f"Also learned from {' and '.join(supervision)}.")
    if entry.seed_offset:
        remarks.append("Another seed, to show the noise between runs.")
    return [*remarks, entry.remark] if entry.remark else remarks


def _losses(log: Path) -> list[Record]:
    """Thin a long log to the means of its stretches."""
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    size, points = max(-(-len(lines) // LOSS_POINTS), 1), []
    for stretch in (lines[start : start + size] for start in range(0, len(lines), size)):
        values = {name: [line[name] for line in stretch if name in line] for name in LOSSES}
        means = {name: float(np.mean(found)) for name, found in values.items() if found}
        points.append({"samples": stretch[-1]["samples"], **means})
    return points


def _hardware() -> str:
    if best_device().type == "cuda":
        return torch.cuda.get_device_name()
    return f"{torch.get_num_threads()} of {os.cpu_count()} {platform.machine()} CPU threads"


def _report(plan: Plan) -> Record:
    with plan.folder.held():
        results = gather_results(plan)
        write_record(plan.folder.results, results)
        write_bytes(plan.folder.report, report_page(results, plan.folder).encode())
    return results
