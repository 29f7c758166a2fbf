"""What a comparison needs to know of top views or of novel views."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from viewsmith.geometry import Array
from viewsmith.training.recipe import Preset

SHOWN = 110
"""How many test samples keep their pictures: as many as the BridgeGAN paper's study has groups."""
CURVE_SAMPLES = 48

PerSample = dict[str, list[float]]


@dataclass(frozen=True)
class Entry:
    """With neither a preset nor a model, it is the job's baseline that learns nothing."""

    name: str
    preset: str | None = None
    """Trained here, on the comparison's data and budget."""
    model: str | None = None
    """A shipped model or a file, scored as it is."""
    seed_offset: int = 0
    remark: str = ""


@dataclass(frozen=True)
class Scored:
    per_sample: PerSample
    pictures: dict[int, Array]
    by_views: dict[int, float] = field(default_factory=dict)
    """Mean SSIM for each number of context views."""


@dataclass(frozen=True)
class Survey:
    """What is known of the test set before any model sees it."""

    pictures: dict[str, dict[int, Array]]
    """The INPUT and the TRUTH of each sample that is shown."""
    cases: dict[str, list[int]] = field(default_factory=dict)
    true_counts: PerSample = field(default_factory=dict)
    """The vehicle detector's own finds and mistakes, on the true pictures."""


class Job(Protocol):
    """A `model` of None is the baseline that learns nothing."""

    name: str
    reference: str
    """The entry that the paper proposes."""
    data_name: str
    count: int
    settings: dict[str, object]
    """Whatever of the job's own decides its scores."""

    def entries(self, suffix: str) -> list[Entry]:
        """`suffix` ends the names of the papers' presets."""

    def fitted(self, preset: Preset) -> Preset:
        """Set a preset to this job's data."""

    def supervision(self, preset: Preset) -> list[str]:
        """Name what a preset learns from besides pictures and cameras."""

    def prepare(self, preset: Preset) -> None:
        """Do now what would otherwise come out of the first entry's time."""

    def check(self, model: Path) -> None:
        """Refuse a model that cannot be scored."""

    def first_truth(self) -> Array: ...

    def survey(self) -> Survey: ...

    def score(self, model: Path | None, shown: list[int]) -> Scored: ...

    def quick_ssim(self, model: Path) -> float:
        """The mean over the first CURVE_SAMPLES samples."""
