"""From what a user asks for to the entries that are to be trained and scored."""

from dataclasses import dataclass
from pathlib import Path

from viewsmith.errors import InputError
from viewsmith.evaluation.comparison.folder import INPUT, TRUTH, Folder, Record
from viewsmith.evaluation.comparison.job import Entry, Job
from viewsmith.files.models import locate_model, unknown_name
from viewsmith.presets import preset_named
from viewsmith.training.run import Run, flat_settings, with_overrides


@dataclass(frozen=True)
class Plan:
    job: Job
    folder: Folder
    data: Path | None
    steps: int | None
    minutes: float | None
    seed: int
    paper_size: bool
    overrides: tuple[str, ...]
    """Each reaches every preset that has its setting."""

    def describe(self) -> Record:
        """All that entries must have in common to be compared."""
        return {
            "job": self.job.name,
            "data": self.data and str(self.data.resolve()),
            "steps": self.steps,
            "minutes": self.minutes,
            "seed": self.seed,
            "size": "paper" if self.paper_size else "small",
            "set": self.overrides,
            "count": self.job.count,
            **self.job.settings,
        }

    def entries(self) -> list[Entry]:
        return self.job.entries("" if self.paper_size else "-small")

    def chosen(self, names: tuple[str, ...], models: tuple[str, ...]) -> list[Entry]:
        """With no `names`, take every entry. The user's `models` always come too."""
        known = {entry.name: entry for entry in self.entries()}
        for name in set(names) - set(known):
            raise unknown_name("entry", name, known)
        presets = [preset_named(entry.preset) for entry in known.values() if entry.preset]
        settings = {setting: None for preset in presets for setting in flat_settings(preset)}
        for setting in {_setting(override) for override in self.overrides} - set(settings):
            raise unknown_name("setting", setting, settings)
        own: dict[str, Entry] = {}
        for model in models:
            path = locate_model(model).resolve()
            name = (path.parent.name if path.stem == "model" else path.stem).lstrip(".")
            name += "-own" if name in (*known, INPUT, TRUTH, "") else ""
            if name in own:
                raise InputError(f"{own[name].model} and {model} would both be called {name}; rename one")
            own[name] = Entry(name, model=model)
        return [*(entry for name, entry in known.items() if not names or name in names), *own.values()]

    def run(self, entry: Entry) -> Run | None:
        if entry.preset is None:
            return None
        preset = preset_named(entry.preset)
        overrides = [override for override in self.overrides if _setting(override) in flat_settings(preset)]
        preset, seed = self.job.fitted(with_overrides(preset, overrides)), self.seed + entry.seed_offset
        return Run(entry.preset, preset, self.folder.run(entry.name), self.data, self.steps, self.minutes, seed)


def _setting(override: str) -> str:
    return override.partition("=")[0]
