"""Files from `torch.save`, read without PyTorch and without running code.

A pickle calls whatever it names. Here each allowed name leads to an inert stand-in that only keeps its
arguments; NumPy's own constructors are not safe against hostile state.
"""

import io
import pickle
import zipfile
from collections.abc import Callable
from typing import IO, Any, ClassVar, NamedTuple

import numpy as np

from viewsmith.errors import InputError
from viewsmith.geometry import Array

MAX_BYTES = 1_000_000_000
LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
STORAGE_TYPES = {"ByteStorage": "u1", "HalfStorage": "<f2", "FloatStorage": "<f4", "DoubleStorage": "<f8"}


class Scene(NamedTuple):
    frames: Any
    cameras: Any

    def __setstate__(self, state: Any) -> None:
        """Without this, a pickle could set attributes on the class itself."""
        raise InputError("it holds no plain frames and cameras")


class _Call:
    """A call that the pickle asked for, and the state that it then gave the result."""

    state: Any

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _NumpyArray(_Call):
    def contents(self) -> Array | list[bytes]:
        _, shape, dtype, fortran, data = self.state
        if (code := dtype.arguments[0]) in ("O4", "O8"):
            if not all(isinstance(item, bytes) for item in data):
                raise InputError("it holds objects that are not JPEGs")
            return list(data)
        if code not in ("u1", "f2", "f4", "f8"):
            raise InputError("it holds an array that is neither bytes nor floats")
        return np.frombuffer(data, dtype.state[1] + code).reshape(shape, order="F" if fortran else "C")


class _Storage:
    data = b""

    def __init__(self, dtype: str) -> None:
        self.dtype = np.dtype(dtype)


class _Tensor(_Call):
    def contents(self) -> Array:
        storage, offset, shape, strides = self.arguments[:4]
        size = storage.dtype.itemsize
        if not all(isinstance(count, int) and count >= 0 for count in (offset, *shape, *strides)):
            raise InputError("a tensor's layout is damaged")
        flat = np.frombuffer(storage.data, storage.dtype)
        if offset + sum((count - 1) * step for count, step in zip(shape, strides, strict=True)) >= len(flat):
            raise InputError("a tensor reaches past its data")
        tensor = np.ndarray(shape, flat.dtype, flat, offset * size, [step * size for step in strides])
        if tensor.size > len(flat):
            raise InputError("a tensor is larger than its data")
        return tensor


class _Unpickler(pickle._Unpickler):
    """Python's unpickler, as the C one allocates whatever a damaged index asks for; so does BYTEARRAY8."""

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = {
        code: load for code, load in pickle._Unpickler.dispatch.items() if code != pickle.BYTEARRAY8[0]
    }

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.storages: dict[str, _Storage] = {}

    def load(self) -> Any:
        self.memo: dict[int, Any] = {}  # Each pickle in a file numbers its objects afresh.
        return super().load()

    def find_class(self, module: str, name: str) -> Any:
        match module.replace("._core", ".core"), name:
            case _, "Scene":
                return Scene
            case "numpy.core.multiarray", "_reconstruct":
                return _NumpyArray
            case "torch._utils", "_rebuild_tensor_v2" | "_rebuild_tensor":
                return _Tensor
            case ("numpy", "ndarray" | "dtype") | ("collections", "OrderedDict"):
                return _Call
            case "_codecs", "encode":
                return lambda text, _: text.encode("latin-1")
            case "torch", _ if name in STORAGE_TYPES:
                return STORAGE_TYPES[name]
        raise InputError(f"it asks to run {f'{module}.{name}'[:80]!r}, which no GQN scene needs")

    def persistent_load(self, reference: Any) -> _Storage:
        _, dtype, key, *_ = reference
        if dtype not in STORAGE_TYPES.values():
            raise InputError("it holds a tensor that is neither bytes nor floats")
        return self.storages.setdefault(key, _Storage(dtype))


def load(file: io.BufferedIOBase) -> Any:
    """Return the saved lists, tuples and `Scene`s. Pass their arrays and tensors to `contents`."""
    data = file.read(MAX_BYTES + 1)
    _check_size(len(data))
    return _load_zip(io.BytesIO(data)) if data.startswith(b"PK") else _load_legacy(io.BytesIO(data))


def contents(saved: Any) -> Array | list[bytes]:
    if isinstance(saved, _NumpyArray | _Tensor):
        return saved.contents()
    if isinstance(saved, list) and all(isinstance(item, bytes) for item in saved):
        return saved
    raise InputError("it holds no frames and cameras")


def _load_zip(file: IO[bytes]) -> Any:
    with zipfile.ZipFile(file) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        root = archive.namelist()[0].partition("/")[0]
        unpickler = _Unpickler(io.BytesIO(archive.read(f"{root}/data.pkl")))
        saved = unpickler.load()
        for key, storage in unpickler.storages.items():
            storage.data = archive.read(f"{root}/data/{key}")
    return saved


def _load_legacy(file: IO[bytes]) -> Any:
    """Five pickles (magic, version, platform, the object, its storages' keys), then the storages."""
    unpickler = _Unpickler(file)
    if unpickler.load() != LEGACY_MAGIC:
        raise InputError("it was not written by torch.save")
    _, _, saved, keys = (unpickler.load() for _ in range(4))
    for key in keys:
        storage = unpickler.storages[key]
        storage.data = file.read(int.from_bytes(file.read(8), "little") * storage.dtype.itemsize)
    return saved


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_BYTES // 10**6} MB")
