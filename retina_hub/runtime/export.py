"""Exports models to OpenVINO graphs. Runs as a subprocess: `python -m retina_hub.runtime.export FOLDER OUT ...`."""

import sys
from pathlib import Path

import torch

from retina_hub.runtime.eager import FromBytes
from retina_hub.runtime.graph import OUTPUT_PREFIX, import_openvino
from retina_hub.runtime.weights import WeightsError, read_json


@torch.no_grad()
def export(folder: Path, graph_path: Path) -> None:
    openvino = import_openvino()
    size = read_json(folder / "preprocessor_config.json")["size"]
    network, example = FromBytes(folder), torch.zeros(1, size, size, 3, dtype=torch.uint8)
    names = list(network(example))
    traced = torch.jit.trace(network, example, strict=False, check_trace=False)
    graph = openvino.convert_model(traced, example_input=example, input=[list(example.shape)])
    for output, name in zip(graph.outputs, names, strict=True):
        output.set_names({OUTPUT_PREFIX + name})
    # The graph gets its name last, so one that exists is whole.
    partial = graph_path.with_suffix(".partial.xml")
    openvino.serialize(graph, partial, graph_path.with_suffix(".bin"))
    partial.replace(graph_path)


if __name__ == "__main__":
    try:
        for source, target in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
            export(Path(source), Path(target))
    except WeightsError as error:
        sys.exit(str(error).replace("\n", " "))
