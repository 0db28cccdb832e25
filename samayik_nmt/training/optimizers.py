"""AdamW, and Muon for the matrices of the layers."""

from collections import defaultdict
from typing import Any

import torch
from torch import nn

from samayik_nmt.hardware import has_bf16
from samayik_nmt.recipe import Recipe

# Jordan et al.'s quintic, which drives every singular value towards 1 in five steps.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def make_optimizer(network: Any, recipe: Recipe) -> torch.optim.Optimizer:
    head = network.get_output_embeddings()
    layers = {id(module.weight) for module in network.modules() if isinstance(module, nn.Linear) and module is not head}
    trainable = [weight for weight in network.parameters() if weight.requires_grad]
    others = [weight for weight in trainable if id(weight) not in layers]
    factor = recipe.embedding_lr_factor
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in trainable if id(weight) in layers], "orthogonal": True},
        # torch multiplies the decay by the rate.
        {"params": [weight for weight in others if weight.ndim > 1], "weight_decay": recipe.weight_decay / factor},
        {"params": [weight for weight in others if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    kind = Muon if recipe.optimizer == "muon" else torch.optim.AdamW
    groups = [group for group in groups if group["params"]]
    return kind(groups, lr=recipe.lr, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)


def set_rate(optimizer: torch.optim.Optimizer, recipe: Recipe, lr: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = lr if group.get("orthogonal") else lr * recipe.embedding_lr_factor


class Muon(torch.optim.AdamW):
    """Not torch's own, which needs a second optimizer beside it and computes in bf16 even where that is emulated."""

    param_groups: list[dict[str, Any]]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Fused AdamW skips an overflowed fp16 step by itself; here the scaler must.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        groups = self.param_groups
        for group in groups:
            if group.get("orthogonal"):
                self._orthogonal_step(group)
        self.param_groups = [group for group in groups if not group.get("orthogonal")]
        try:
            super().step()
        finally:
            self.param_groups = groups

    def _orthogonal_step(self, group: dict[str, Any]) -> None:
        by_shape = defaultdict(list)
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
            if not self.state[weight]:
                self.state[weight].update(momentum=torch.zeros_like(weight), step=weight.new_zeros(()))
        for shape, weights in by_shape.items():
            gradients = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum"] for weight in weights]
            torch._foreach_lerp_(momenta, gradients, 1 - group["betas"][0])
            torch._foreach_lerp_(gradients, momenta, group["betas"][0])
            # Scaled to the size of an AdamW update, so that one rate serves both.
            updates = _orthogonalised(torch.stack(gradients)).float() * (-0.2 * max(shape) ** 0.5 * group["lr"])
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates.unbind())


def _orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    tall = matrices.shape[-2] > matrices.shape[-1]
    x = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    x = (x.mT if tall else x).to(torch.bfloat16 if has_bf16(x.device) else torch.float32)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x
