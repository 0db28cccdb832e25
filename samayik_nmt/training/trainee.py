"""The network as it is trained, and the stock model that it stands for."""

import copy
from dataclasses import replace
from typing import Any

import torch
from accelerate import Accelerator, DistributedType
from torch.distributed.tensor import DTensor

from samayik_nmt.hardware import DTYPES, Precision
from samayik_nmt.models.model import Model
from samayik_nmt.recipe import Recipe
from samayik_nmt.training.lora import add_adapters, merge_adapters
from samayik_nmt.training.vocabulary import Rows, Trimmed

_STEPS_BETWEEN_AVERAGING = 8
# The weight of step t in the average grows as t to this power, so about the last tenth of the run counts.
_AVERAGING_POWER = 12


class Trainee:
    def __init__(
        self, model: Model, rows: Rows | None, recipe: Recipe, precision: Precision, accelerator: Accelerator
    ) -> None:
        self.network, self.rows, self._recipe = model.network.train(), rows, recipe
        description = replace(model.description, output_ids=tuple(rows.target.tolist()) if rows else None)
        self._model = replace(model, description=description, config=copy.deepcopy(model.config), network=None)
        self._network_class = type(self.network)
        self._keep_output_layer_apart()
        self._trimmed = Trimmed(self.network, rows) if rows else None
        #: Full-precision originals of weights that training holds in less.
        self._originals: dict[str, torch.Tensor] = {}
        if recipe.method == "lora":
            add_adapters(self.network, recipe.lora_rank)
        if accelerator.distributed_type != DistributedType.FSDP:
            self._shrink_frozen_layers(DTYPES[precision])
        if (accelerator.device.type, precision) == ("cpu", "bf16"):
            model.family.adapt_to_bf16_cpu(self.network)
        if recipe.activation_checkpointing:
            enable = getattr(self.network, "activation_checkpointing_enable", None)
            (enable or self.network.gradient_checkpointing_enable)()
        self._start = {name: weight.data.clone() for name, weight in self.trainable().items() if recipe.keep_start}
        self.average: dict[str, torch.Tensor] = {}

    def _keep_output_layer_apart(self) -> None:
        """T5's config always says "tied", and FSDP's call to `tie_weights` would then overwrite the output layer."""
        head = self.network.get_output_embeddings().weight
        if sum(weight is head for _, weight in self.network.named_parameters(remove_duplicate=False)) == 1:
            self.network.config.tie_word_embeddings = False

    def _shrink_frozen_layers(self, dtype: torch.dtype) -> None:
        """Autocast would convert these again at every step, and a float32 bias would widen all the logits."""
        for name, weight in self.network.state_dict(keep_vars=True).items():
            if (".base_layer." in name or name == "final_logits_bias") and weight.dtype != dtype:
                self._originals[name] = weight.data
                weight.data = weight.data.to(dtype)

    def trainable(self) -> dict[str, torch.nn.Parameter]:
        return {name: weight for name, weight in self.network.named_parameters() if weight.requires_grad}

    def update_average(self, step: int) -> None:
        if not self._recipe.average_weights or step % _STEPS_BETWEEN_AVERAGING:
            return
        weights = {name: weight.detach() for name, weight in self.trainable().items()}
        self.average = self.average or {name: weight.clone() for name, weight in weights.items()}
        share = 1 - (1 - _STEPS_BETWEEN_AVERAGING / step) ** (_AVERAGING_POWER + 1)
        torch._foreach_lerp_([self.average[name] for name in weights], list(weights.values()), share)

    def snapshot(self, dtype: torch.dtype, device: torch.device | str) -> Model:
        """A stock model with the present weights. Under FSDP every process must call this together."""
        state = merge_adapters(self._state() | self._originals, dtype)
        network: Any = self._network_class.from_pretrained(
            None,
            config=copy.deepcopy(self._model.config),
            state_dict=self._trimmed.restore(state, dtype) if self._trimmed else state,
            dtype=dtype,
            device_map={"": device},
        )
        return replace(self._model, network=network)

    def _state(self) -> dict[str, torch.Tensor]:
        results = {}
        for name, weight in self.trainable().items():
            result = whole(self.average.get(name, weight))
            # Of an adapter's two factors only the second, which starts at zero: that scales their product.
            if self._start and ".lora_A." not in name:
                result = result.lerp(self._start[name].to(result), self._recipe.keep_start)
            results[id(weight)] = result
        named = self.network.state_dict(keep_vars=True).items()
        return {name: results[id(tensor)] if id(tensor) in results else whole(tensor) for name, tensor in named}


def whole(tensor: torch.Tensor) -> torch.Tensor:
    """Gather a tensor that FSDP has sharded."""
    return tensor.detach().full_tensor() if isinstance(tensor, DTensor) else tensor.detach()
