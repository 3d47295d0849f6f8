"""A run's state as one safetensors file, replaced atomically, so that a killed run resumes and nothing is pickled."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

CHECKPOINT = "checkpoint.safetensors"


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0


class Checkpoint:
    def __init__(self, path: Path, model: torch.nn.Module, optimizers: list[torch.optim.Optimizer]) -> None:
        self.path, self.model, self.optimizers = path, model, optimizers

    def save(self, progress: Progress) -> None:
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
        partial = self.path.with_suffix(".partial")
        metadata = {"progress": json.dumps(asdict(progress))}
        save_file({name: value.contiguous() for name, value in tensors.items()}, partial, metadata)
        partial.replace(self.path)

    def restore(self) -> Progress:
        if not self.path.exists():
            return Progress()
        with safe_open(self.path, "pt") as saved:
            self.model.load_state_dict({name: saved.get_tensor(f"model/{name}") for name in self.model.state_dict()})
            for key in saved.keys():  # noqa: SIM118 (not a mapping)
                if not key.startswith("model/"):
                    number, index, name = key.split("/")
                    optimizer, value = self.optimizers[int(number)], saved.get_tensor(key)
                    weight = optimizer.param_groups[0]["params"][int(index)]
                    # Fused optimizers need each state in its weight's memory layout.
                    like = torch.empty_like(weight) if value.shape == weight.shape else value.to(weight.device)
                    optimizer.state[weight][name] = like.copy_(value)
            return Progress(**json.loads(saved.metadata()["progress"]))
