"""Muon (Jordan et al. 2024) for hidden weight matrices and AdamW for the rest."""

import torch
from torch import Tensor, nn

from train.recipe import Recipe


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by the quintic Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class ConvolutionalMuon(torch.optim.Optimizer):
    """`torch.optim.Muon` takes matrices only; this one reads a convolution as a matrix too."""

    def __init__(self, parameters: list[nn.Parameter], lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        for group in self.param_groups:
            for weight in (each for each in group["params"] if each.grad is not None):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 0.05)
                direction = weight.grad.lerp(momentum, 0.95).flatten(1)
                # Half precision is faster only on the larger matrices.
                update = orthogonalise(direction.to(self.dtype) if min(direction.shape) > 64 else direction)
                # Scaled to the size of an AdamW step, so that one learning rate serves both.
                size = 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * size)


def build_optimizers(model: nn.Module, recipe: Recipe, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    trained = [each for each in model.parameters() if each.requires_grad]
    # Depthwise filters, stems and heads are too thin to gain from orthogonal steps.
    wide = [each for each in trained if each.ndim > 1 and min(each.shape[:2]) >= 16]
    others = [each for each in trained if all(each is not matrix for matrix in wide)]
    rate, decay = recipe.learning_rate, recipe.weight_decay
    return [
        ConvolutionalMuon(wide, rate, decay, dtype)
        if recipe.optimizer == "muon"
        else torch.optim.AdamW(wide, rate, weight_decay=decay, fused=True),
        torch.optim.AdamW(others, rate, weight_decay=0, fused=True),
    ]
