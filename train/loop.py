"""The one training loop, on a CPU, one GPU or many."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, set_seed
from tqdm import tqdm

from train.checkpoint import CHECKPOINT, Checkpoint, Progress
from train.optimizer import build_optimizers
from train.recipe import Recipe
from train.tasks.task import Task, collate

CHECKPOINT_SECONDS = 120
WARM_UP, DECAY = 0.02, 0.7


def start_accelerator(out: Path) -> Accelerator:
    """Mixed precision is bf16 where the hardware has it. Never fp16, whose one scaler cannot serve two optimizers."""
    has_bf16 = (
        torch.cuda.is_bf16_supported(False) if torch.cuda.is_available() else torch.cpu._is_avx512_bf16_supported()
    )
    return Accelerator(
        mixed_precision="bf16" if has_bf16 else "no",
        log_with="tensorboard",
        project_dir=out,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def rate_factor(done: float) -> float:
    """A short warm-up, a plateau, then a straight line to zero."""
    return min((done + 1e-3) / WARM_UP, 1.0, (1 - done) / DECAY)


def fit(accelerator: Accelerator, model: Any, task: Task, recipe: Recipe, out: Path, minutes: float | None) -> Progress:
    """Train until the recipe's steps or the minutes are spent; the schedule follows whichever runs out first."""
    model.to(accelerator.device, memory_format=torch.channels_last).train()
    dtype = torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
    optimizers = build_optimizers(model, recipe, dtype)
    checkpoint = Checkpoint(out / CHECKPOINT, model, optimizers)
    progress = checkpoint.restore()
    network, *optimizers = accelerator.prepare(model, *optimizers)
    if recipe.compile:
        network = torch.compile(network)

    rng = np.random.default_rng([recipe.seed, accelerator.process_index, progress.step])
    set_seed(int(rng.integers(2**31)))
    accelerator.init_trackers("logs")
    bar = tqdm(total=recipe.steps, initial=progress.step, disable=not accelerator.is_main_process, mininterval=5)
    saved_at, mean_loss = progress.seconds, None
    while (done := max(progress.step / recipe.steps, progress.seconds / (60 * (minutes or np.inf)))) < 1:
        started = time.monotonic()
        loss = network(**collate([task.sample(rng) for _ in range(recipe.batch_size)], accelerator.device)).loss
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(model.parameters(), 5.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = recipe.learning_rate * rate_factor(done)
            optimizer.step()
            optimizer.zero_grad()

        # Averaged, so that every process follows one schedule and stops at the same step.
        measured = loss.new_tensor([loss.item(), time.monotonic() - started])
        step_loss, seconds = accelerator.reduce(measured, "mean").tolist()
        progress.step, progress.seconds = progress.step + 1, progress.seconds + seconds
        mean_loss = step_loss if mean_loss is None else 0.98 * mean_loss + 0.02 * step_loss
        accelerator.log({"loss": step_loss}, progress.step)
        bar.set_postfix(loss=f"{mean_loss:.3f}", refresh=False)
        bar.update()
        if accelerator.is_main_process and progress.seconds - saved_at > CHECKPOINT_SECONDS:
            checkpoint.save(progress)
            saved_at = progress.seconds
    bar.close()
    if accelerator.is_main_process:
        checkpoint.save(progress)
    return progress
