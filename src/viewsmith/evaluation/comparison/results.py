"""The content of results.json: every finished entry, with its intervals."""

import numpy as np

from viewsmith.evaluation.comparison.folder import Record, read_record
from viewsmith.evaluation.comparison.job import CURVE_SAMPLES, PerSample
from viewsmith.evaluation.comparison.papers import FIGURES
from viewsmith.evaluation.comparison.plan import Plan
from viewsmith.evaluation.scores import bootstrap, estimate_text, text_table
from viewsmith.evaluation.vehicles.counting import Counts
from viewsmith.files.reading import MALFORMED, blaming

FORMAT_VERSION = 1
FORMS = {"ssim": ".3f", "psnr": ".2f", "lpips": ".3f", "posterior_ssim": ".3f", "negative_elbo": ".1f", "kl": ".2f"}


def gather_results(plan: Plan) -> Record:
    job, folder = plan.job, plan.folder
    survey, finished = read_record(folder.survey), folder.finished()
    expected = [entry.name for entry in plan.entries()]
    entries = {
        name: read_record(folder.scores(name)) for name in dict.fromkeys(expected + finished) if name in finished
    }
    reference = entries.get(job.reference, {}).get("per_sample")
    for name, entry in entries.items():
        with blaming(folder.scores(name), *MALFORMED):
            entry |= _summary(entry["per_sample"], None if name == job.reference else reference, survey["cases"])
        entry["paper"] = FIGURES[job.name].get(name)
    return {
        "format_version": FORMAT_VERSION,
        "job": job.name,
        "reference": job.reference,
        # Folders go by their last name, as results are shared.
        "asked": plan.describe() | {"data": plan.data and plan.data.resolve().name},
        "data": job.data_name.replace(str(plan.data), plan.data.resolve().name, 1) if plan.data else job.data_name,
        "samples": job.count,
        "curve_samples": min(CURVE_SAMPLES, job.count),
        "shown": survey["shown"],
        "cases": survey["cases"],
        "true_pictures": _vehicles(survey["true_counts"]),
        "unfinished": [name for name in expected if name not in entries],
        "entries": entries,
    }


def _summary(values: PerSample, reference: PerSample | None, cases: dict[str, list[int]]) -> Record:
    return {
        "scores": {metric: bootstrap(values[metric]) for metric in FORMS if metric in values},
        # Sample by sample, which takes out how hard each one is.
        "ssim_gap": reference and bootstrap(np.subtract(values["ssim"], reference["ssim"])),
        "vehicles": _vehicles(values),
        "cases": {
            case: {
                "ssim": bootstrap(np.take(values["ssim"], members)),
                "invented": int(np.take(values["invented"], members).sum()) if "invented" in values else None,
            }
            for case, members in cases.items()
        },
    }


def _vehicles(values: PerSample) -> Record | None:
    if "invented" not in values:
        return None
    totals = {name: int(sum(values[name])) for name in Counts._fields}
    return totals | {"invented_per_100_pictures": bootstrap(np.multiply(values["invented"], 100))}


def results_table(results: Record) -> str:
    entries = results["entries"]
    metrics = [name for name in ("ssim", "psnr", "lpips") if any(name in one["scores"] for one in entries.values())]
    rows = [["", *metrics]]
    rows += [[name, *(estimate_text(one["scores"][m], FORMS[m])[0] for m in metrics)] for name, one in entries.items()]
    return f"{results['samples']} samples of {results['data']}\n{text_table(rows)}"
