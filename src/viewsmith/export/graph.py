"""Writes a module as one ONNX file."""

import json
import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from viewsmith.errors import InputError, needs_extra
from viewsmith.files.atomic import write_bytes

OPSET = 20


@dataclass(frozen=True)
class Graph:
    module: nn.Module
    inputs: dict[str, Tensor]
    """An example of each, by name."""
    outputs: tuple[str, ...]
    facts: dict[str, Any]
    """Stored in the file's metadata, each as JSON."""

    def signature(self) -> str:
        shapes = (f"{name} {'×'.join(map(str, values.shape))}" for name, values in self.inputs.items())
        return f"{', '.join(shapes)} in; {', '.join(self.outputs)} out"


def levels(images: Tensor) -> Tensor:
    """Turn C × H × W in [0, 1] into uint8 H × W × C."""
    return (images * 255).round().clamp(0, 255).to(torch.uint8).permute(1, 2, 0)


def check_graph_name(path: Path) -> None:
    if path.suffix.lower() != ".onnx":
        raise InputError(f"{path} must end in .onnx")


def write_graph(path: Path, graph: Graph) -> None:
    with needs_extra("export", "export"):
        from onnxscript import optimizer
    # The exporter reports on PyTorch's own internals, such as that torchvision is missing.
    log = logging.getLogger("torch.onnx")
    loudness = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            program = torch.onnx.export(
                graph.module.eval(),
                tuple(graph.inputs.values()),
                input_names=list(graph.inputs),
                output_names=graph.outputs,
                opset_version=OPSET,
                verbose=False,
                optimize=False,  # its search for patterns takes most of an export's time, and runtimes repeat it
            )
    finally:
        log.setLevel(loudness)
    assert program is not None
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    # Each node would otherwise carry a stack trace, with this machine's paths.
    program.model.graph.metadata_props.clear()
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.metadata_props.update({name: json.dumps(value) for name, value in graph.facts.items()})
    write_bytes(path, program.model_proto.SerializeToString())
