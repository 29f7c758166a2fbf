"""Scenes across many shards, in order or shuffled. A shard is not touched until it is reached."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from viewsmith.errors import InputError
from viewsmith.files.records.conventions import recognise_set
from viewsmith.files.records.ports import PortShard
from viewsmith.files.records.scene import RecordScene
from viewsmith.files.records.tfrecord import TFRecordShard
from viewsmith.geometry import Array

# Scenes are shuffled among this many shards at a time, which then stay in the disk cache.
WINDOW_SHARDS = 8


class Records:
    """`len` has to visit every shard; indexing and `shuffled` visit only those up to the scene."""

    _shard: Callable[[int], TFRecordShard | PortShard]
    _epoch: Callable[[int, int], _Order]
    _in_order: _Order

    def __init__(
        self, folder: Path, shard_names: list[str], set_name: str | None = None, split_note: str | None = None
    ) -> None:
        self.folder, self.shard_names, self.split_note = folder, shard_names, split_note
        self._given_set_name = set_name
        self._counts = np.full(len(shard_names), -1)
        self._total: int | None = None
        self._start_caches()
        if isinstance(first := self._shard(0), PortShard) and not first.is_batch:
            self._counts[:] = 1  # Such a set has up to ten million files: too many to look into.
        if self._in_order.locate(0) is None:
            raise InputError(f"{folder / shard_names[0]} holds no scenes")

    @cached_property
    def set_name(self) -> str | None:
        return self._given_set_name or recognise_set(self[0])

    def __len__(self) -> int:
        if self._total is None:
            self._total = sum(map(self._count, range(len(self._counts))))
        return self._total

    def __bool__(self) -> bool:
        return True  # Python would otherwise call `len`.

    def __getitem__(self, index: int) -> RecordScene:
        place = self._in_order.locate(index + len(self) if index < 0 else index)
        if place is None:
            raise IndexError(index)
        return self._scene(*place)

    def shuffled(self, seed: int, index: int) -> RecordScene:
        """Return a scene of an endless shuffle, in which each comes once an epoch."""
        place = self._epoch(seed, 0).locate(index) if self._total is None else None
        if place is None:
            epoch, index = divmod(index, len(self))
            place = self._epoch(seed, epoch).locate(index)
        assert place is not None
        return self._scene(*place)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_shard", "_epoch", "_in_order")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_caches()

    def _start_caches(self) -> None:
        self._shard = lru_cache(WINDOW_SHARDS + 2)(self._open_shard)
        self._epoch = lru_cache(4)(lambda seed, epoch: _Order(len(self._counts), self._count, (seed, epoch)))
        self._in_order = _Order(len(self._counts), self._count)

    def _open_shard(self, shard: int) -> TFRecordShard | PortShard:
        path = self.folder / self.shard_names[shard]
        return PortShard(path) if path.suffix.lower() in (".pt", ".gz") else TFRecordShard(path)

    def _count(self, shard: int) -> int:
        if self._counts[shard] < 0:
            self._counts[shard] = len(self._shard(int(shard)))
        return int(self._counts[shard])

    def _scene(self, shard: int, index: int) -> RecordScene:
        scenes = self._shard(shard)
        if len(scenes) != self._counts[shard]:
            path = self.folder / self.shard_names[shard]
            raise InputError(f"{path} holds {len(scenes)} scenes where {self._counts[shard]} were expected")
        return scenes[index]


class _Order:
    """One pass over all the scenes, window by window. With no seed, it is in the order of the files."""

    def __init__(self, shards: int, count: Callable[[int], int], seed: tuple[int, int] | None = None) -> None:
        self._count, self._seed = count, seed
        self._shards = np.random.default_rng(seed).permutation(shards) if seed else np.arange(shards)
        self._width = WINDOW_SHARDS if seed else 1
        self._starts, self._lock = [0], Lock()
        self._places = lru_cache(2)(self._list_places)

    def locate(self, index: int) -> tuple[int, int] | None:
        """Return the shard and the place in it, or None outside the pass."""
        with self._lock:
            while index >= self._starts[-1] and len(shards := self._window(len(self._starts) - 1)):
                self._starts.append(self._starts[-1] + sum(map(self._count, shards)))
        if not 0 <= index < self._starts[-1]:
            return None
        window = bisect_right(self._starts, index) - 1
        if self._seed is None:
            return window, index - self._starts[window]
        shard, place = self._places(window, self._seed)[index - self._starts[window]].tolist()
        return shard, place

    def _window(self, window: int) -> Array:
        return self._shards[window * self._width : (window + 1) * self._width]

    def _list_places(self, window: int, seed: tuple[int, int]) -> Array:
        shards = self._window(window)
        counts = [self._count(shard) for shard in shards]
        places = np.stack([shards.repeat(counts), np.concatenate([np.arange(count) for count in counts])], axis=1)
        return np.random.default_rng((*seed, window + 1)).permutation(places)
