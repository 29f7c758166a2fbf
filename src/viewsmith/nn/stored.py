"""Networks that can be written to a model file and rebuilt from one."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import torch
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from torch import nn

from viewsmith.errors import InputError
from viewsmith.files.models import ModelFile


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings[T](cls: type[T]) -> type[T]:
    """Make a frozen dataclass that pydantic checks strictly when it comes from a file or the command line."""
    return with_config(ConfigDict(extra="forbid", allow_inf_nan=False))(dataclass(frozen=True, kw_only=True)(cls))


class StoredModel(nn.Module):
    """A subclass is built from one frozen dataclass of type `settings_type`, and keeps it as `settings`."""

    kind: ClassVar[str]
    settings_type: ClassVar[type]
    settings: Any

    def to_file(self, training: dict[str, Any]) -> ModelFile:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        return ModelFile(self.kind, asdict(self.settings), training, weights)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        cls._check_kind(file)
        try:
            settings: Any = TypeAdapter(cls.settings_type).validate_python(file.settings)
        except ValidationError as error:
            raise InputError(f"the model's settings are not valid: {error.errors()[0]['msg']}") from error
        with torch.random.fork_rng(devices=[]):
            model = cls(settings)
        model.load_weights(file)
        return model.eval()

    def load_weights(self, file: ModelFile) -> None:
        self._check_kind(file)
        try:
            self.load_state_dict({name: torch.tensor(tensor) for name, tensor in file.weights.items()})
        except RuntimeError as error:
            raise InputError(f"those weights are for a {self.kind} network with other settings") from error

    @classmethod
    def _check_kind(cls, file: ModelFile) -> None:
        if file.kind != cls.kind:
            raise InputError(f"that is a {file.kind} model, where a {cls.kind} model is needed")
