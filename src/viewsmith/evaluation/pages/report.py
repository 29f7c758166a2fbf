"""A comparison's report, from its results and pictures."""

from collections.abc import Callable, Iterable, Mapping

from viewsmith.evaluation.comparison.folder import INPUT, TRUTH, Folder, Record
from viewsmith.evaluation.comparison.results import FORMS
from viewsmith.evaluation.pages.charts import colours_for, line_chart
from viewsmith.evaluation.pages.markup import Markup, data_url, joined, page, table, tag
from viewsmith.evaluation.scores import Estimate, estimate_text
from viewsmith.evaluation.vehicles.counting import REACH_M, SMALLEST_M2

GRID_SAMPLES = 6
ABLATION = "bridgegan-no-"
TITLES = {"bird": "Top views: BridgeGAN and its rivals", "novel": "Novel views: GAQN and its rivals"}

Columns = Mapping[str, Callable[[Record], object]]


def report_page(results: Record, folder: Folder) -> str:
    bird = results["job"] == "bird"
    return page(
        TITLES[results["job"]],
        _introduction(results),
        _bird_tables(results) if bird else _novel_tables(results),
        _training(results),
        tag("h2", "Pictures"),
        tag("p", "The first test samples, not chosen by their looks."),
        _pictures(results, folder, {f"Sample {number}": number for number in results["shown"][:GRID_SAMPLES]}),
        _hard_cases(results, folder) if bird else "",
        _invented_vehicles(results) if bird else "",
        _curves(results),
    )


def _introduction(results: Record) -> Markup:
    asked = results["asked"]
    budget = f"{asked['minutes']:g} minutes" if asked["minutes"] else f"{asked['steps']:,} steps"
    hardware = sorted({entry["hardware"] for entry in results["entries"].values() if entry["hardware"]})
    facts = [
        f"Scored on {results['samples']} samples of {results['data']}.",
        f"Each entry trained here is at the {asked['size']} size and had {budget}"
        + (f", on {' or '.join(hardware)}." if hardware else "."),
    ]
    if grid := asked.get("grid"):
        facts.append(f"The grid has {grid['resolution_m']:g} m a pixel; only ground in the camera's view is scored.")
        if asked["size"] == "small":
            facts.append("At this size all GANs have the same generator and shortcuts, and differ in their losses.")
    if asked["set"]:
        facts.append(f"Changed settings: {' '.join(asked['set'])}.")
    unfinished = f"Not yet run: {', '.join(results['unfinished'])}."
    return joined(
        [
            tag("p", " ".join(facts)),
            tag(
                "p",
                "Under each mean is its 95% bootstrap interval over the test samples. It leaves out the noise between "
                f"training runs, of which the gap between {results['reference']} and its reseeded twin is one draw. "
                "Figures in shaded cells are the paper's, from other data and another budget: compare their "
                "order with ours, not their size.",
            ),
            tag("p", unfinished, class_="warning") if results["unfinished"] else "",
        ]
    )


def _estimate(estimate: Estimate | None, form: str) -> Markup:
    mean, interval = estimate_text(estimate, form) if estimate else ("", "")
    return joined([mean, tag("small", interval)])


def _score(metric: str) -> Callable[[Record], Markup]:
    return lambda entry: _estimate(entry["scores"].get(metric), FORMS[metric])


def _paper(metric: str) -> Callable[[Record], object]:
    return lambda entry: tag("span", entry["paper"][metric], class_="paper") if entry["paper"] else ""


def _samples_seen(entry: Record) -> str:
    seen = entry["training"]["samples_seen"]
    return f"{seen:,}" if isinstance(seen, int) else ""


def _minutes(seconds: object) -> str:
    return f"{seconds / 60:.1f}" if isinstance(seconds, int | float) else ""


def _entry_table(results: Record, columns: Columns, names: Iterable[str] | None = None) -> Markup:
    entries = results["entries"]
    rows = [[name, *(cell(entries[name]) for cell in columns.values())] for name in (names or entries)]
    return table(["Entry", *columns], rows)


def _common_columns(results: Record) -> Columns:
    return {
        "SSIM ↑": _score("ssim"),
        f"SSIM minus {results['reference']}'s": lambda entry: _estimate(entry["ssim_gap"], "+.4f"),
        "PSNR ↑": _score("psnr"),
    }


def _bird_tables(results: Record) -> Markup:
    lpips = results["asked"]["lpips"]
    columns = {
        **_common_columns(results),
        **({f"LPIPS ({lpips}) ↓": _score("lpips")} if lpips else {}),
        "Samples seen": _samples_seen,
        "Paper's SSIM (GTA V)": _paper("ssim"),
        "Paper's LPIPS (GTA V, alex)": _paper("lpips"),
    }
    names = list(results["entries"])
    ablations = [name for name in names if name.startswith(ABLATION)]
    parts = []
    if rivals := [name for name in names if name not in ablations]:
        parts += [tag("h2", "Baselines (the paper's Table 2)"), _entry_table(results, columns, rivals)]
    if ablations:
        whole = [name for name in names if name in ("bridgegan", "bridgegan-reseeded")]
        parts += [tag("h2", "Ablations (the paper's Table 3)"), _entry_table(results, columns, ablations + whole)]
    return joined(parts)


def _novel_tables(results: Record) -> Markup:
    def training_loss(entry: Record) -> str:
        last = entry["losses"][-1] if entry["losses"] else {}
        return f"{last['negative_elbo']:.1f}" if "negative_elbo" in last else ""

    pictures = {**_common_columns(results), "Samples seen": _samples_seen, "Paper's SSIM": _paper("ssim")}
    bound = {
        "Training loss": training_loss,
        "Test loss": _score("negative_elbo"),
        "Test KL": _score("kl"),
        "Posterior's SSIM": _score("posterior_ssim"),
        "Paper's training loss": _paper("training_loss"),
        "Paper's test loss": _paper("negative_elbo"),
        "Paper's test KL": _paper("kl"),
    }
    parts = [
        tag("h2", "Scores (the paper's Table 2)"),
        tag("p", "These pictures were drawn without sight of the target. The paper's data are DeepMind's rooms."),
        _entry_table(results, pictures),
    ]
    if variational := [name for name, entry in results["entries"].items() if "kl" in entry["scores"]]:
        meaning = (
            "The posterior has seen the target, and KL says how much it took from it. The losses are the negative "
            "ELBO at σ = 0.7, of which 6909.1 is a constant; the training loss is that of the run's last steps."
        )
        parts += [tag("p", meaning), _entry_table(results, bound, variational)]
    return joined(parts)


def _training(results: Record) -> Markup:
    columns: Columns = {
        "Preset": lambda entry: entry["training"]["preset"] or "",
        "Minutes": lambda entry: _minutes(entry["training"]["seconds"]),
        "Samples seen": _samples_seen,
        "Remarks": lambda entry: tag("div", " ".join(entry["remarks"]), class_="remark"),
    }
    return joined([tag("h2", "Training and supervision"), _entry_table(results, columns)])


def _pictures(results: Record, folder: Folder, samples: Mapping[str, int]) -> Markup:
    names = INPUT, TRUTH, *results["entries"]
    rows = [
        [label, *(tag("img", src=data_url(folder.picture(name, number)), alt=f"{label}, {name}") for name in names)]
        for label, number in samples.items()
    ]
    return table(["", *names], rows, f"pictures {results['job']}")


def _hard_cases(results: Record, folder: Folder) -> Markup:
    heading, cases = tag("h2", "Hard cases (the paper's Figure 5)"), results["cases"]
    if not cases:
        return joined([heading, tag("p", "None was found: the cases are told by the data's vehicle masks.")])

    def column(case: str) -> Callable[[Record], Markup]:
        return lambda entry: joined(
            [_estimate(entry["cases"][case]["ssim"], FORMS["ssim"]), f"{entry['cases'][case]['invented']} invented"]
        )

    return joined(
        [
            heading,
            tag("p", "An early test sample of each case; then SSIM and invented vehicles over all its samples."),
            _pictures(results, folder, {case: members[0] for case, members in cases.items()}),
            _entry_table(results, {f"{case} ({len(members)})": column(case) for case, members in cases.items()}),
        ]
    )


def _invented_vehicles(results: Record) -> Markup:
    heading = tag("h2", "Invented vehicles")
    if not results["true_pictures"]:
        return joined([heading, tag("p", "Not counted: the detector needs a vehicle mask for every pair.")])
    counts = {"true pictures": results["true_pictures"]}
    counts |= {name: entry["vehicles"] for name, entry in results["entries"].items()}
    rows = [
        [
            name,
            one["invented"],
            _estimate(one["invented_per_100_pictures"], ".1f"),
            f"{one['found']} of {one['vehicles']}",
        ]
        for name, one in counts.items()
    ]
    method = (
        "The paper says that BridgeGAN invents none. A small detector, trained on true top views, marks each picture; "
        f"a mark of {SMALLEST_M2:g} m² or more with no true vehicle within {REACH_M:g} m is invented. The first row is "
        "the detector's own error. Read the last column too, as a model that draws no vehicles invents none; it "
        "includes vehicles hidden from the camera."
    )
    header = "Entry", "Invented", "In 100 pictures", "True vehicles found"
    return joined([heading, tag("p", method), table(header, rows)])


def _curves(results: Record) -> Markup:
    entries = results["entries"]
    colours = colours_for(list(entries))

    def lines(curve: str, x: str, y: str) -> dict[str, list[tuple[float, float]]]:
        return {name: [(at[x], at[y]) for at in entry[curve] if y in at] for name, entry in entries.items()}

    timed = lines("by_time", "seconds", "ssim")
    trained = {name: [(s / 60, y) for s, y in line] for name, line in timed.items() if entries[name]["trained_here"]}
    levels = {name: line[-1][1] for name, line in timed.items() if name not in trained}
    sections = {
        ("Quality", f"On the first {results['curve_samples']} test samples. Dashed entries were not trained here."): [
            line_chart("SSIM", "minutes of training", trained, colours, levels),
            line_chart("SSIM", "context views", lines("by_views", "views", "ssim"), colours),
        ],
        ("Adversarial losses", "As minimised, with their weights. Compare how steady they are, not how high."): [
            line_chart("Generator", "samples seen", lines("losses", "samples", "adversarial"), colours),
            line_chart("Discriminator", "samples seen", lines("losses", "samples", "discriminator"), colours),
        ],
    }
    return joined(
        joined([tag("h2", title), tag("p", text), tag("div", *charts, class_="charts")])
        for (title, text), charts in sections.items()
        if any(charts)
    )
