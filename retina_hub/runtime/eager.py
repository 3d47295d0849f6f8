"""Networks in plain PyTorch: the reference for the exported graphs, and the path for a CUDA GPU."""

from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from threading import Lock

import numpy as np
import torch
from transformers import AutoModel

import retina_hub.models  # noqa: F401 (registers the Auto classes)
from retina_hub.runtime.weights import WeightsError


class FromBytes(torch.nn.Module):
    """A saved model that takes prepared pictures as they are: (batch, height, width, 3) bytes."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        try:
            self.model, report = AutoModel.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
        except Exception as error:
            raise WeightsError(f"Cannot load the model in {folder}: {error}") from error
        if missing := sorted(report["missing_keys"]):
            raise WeightsError(f"The weights in {folder} lack {len(missing)} tensors, such as {missing[0]}.")
        self.eval()

    def forward(self, pictures: torch.Tensor) -> dict[str, torch.Tensor]:
        return dict(self.model(pictures.permute(0, 3, 1, 2).float() / 255))


class EagerNetwork:
    """Pictures that arrive from several threads while the device is busy run together as its next batch."""

    def __init__(self, folder: Path, device: str) -> None:
        self.device, self.network = device, FromBytes(folder).to(device)
        self.waiting: SimpleQueue[tuple[np.ndarray, Future]] = SimpleQueue()
        self.busy = Lock()

    def __call__(self, picture: np.ndarray) -> dict[str, np.ndarray]:
        answer: Future[dict[str, np.ndarray]] = Future()
        self.waiting.put((picture, answer))
        with self.busy:
            if not answer.done():
                self._run_waiting()
        return answer.result()

    @torch.inference_mode()
    def _run_waiting(self) -> None:
        pictures, answers = zip(*(self.waiting.get() for _ in range(self.waiting.qsize())), strict=True)
        try:
            outputs = self.network(torch.from_numpy(np.stack(pictures)).to(self.device))
            arrays = {name: batch.cpu().numpy() for name, batch in outputs.items()}
        except Exception as error:
            for answer in answers:
                answer.set_exception(error)
        else:
            for index, answer in enumerate(answers):
                answer.set_result({name: batch[index] for name, batch in arrays.items()})
