"""One update of the weights: the same one however its batch is shared between processes and passes."""

from contextlib import nullcontext

import numpy as np
import torch
from accelerate import Accelerator, DistributedType

from samayik_nmt.errors import UserError
from samayik_nmt.hardware import DTYPES, Precision, keep_compiled_kernels, keep_freed_memory
from samayik_nmt.progress import tell
from samayik_nmt.recipe import Recipe
from samayik_nmt.training.batching import pack
from samayik_nmt.training.examples import Examples, TrainingSet
from samayik_nmt.training.optimizers import make_optimizer, set_rate
from samayik_nmt.training.passes import Passes, RecordedPasses
from samayik_nmt.training.trainee import Trainee, whole

# A CPU gives no error to recover from when memory runs out, so its passes shrink as the network grows.
_CPU_TOKENS_TIMES_WEIGHTS = 6e11
# Those whose forward pass is known to make no decision on the host.
_RECORDABLE = ("mbart", "m2m_100", "IndicTrans", "t5")


def _room_on_a_cpu(weights: int) -> int:
    """A little over a power of two, so that the usual updates split evenly and leave no pass of a few pairs."""
    return int(1.125 * 2 ** int(np.log2(_CPU_TOKENS_TIMES_WEIGHTS / weights)))


class Updater:
    def __init__(
        self, trainee: Trainee, data: TrainingSet, recipe: Recipe, precision: Precision, accelerator: Accelerator
    ) -> None:
        network, device = trainee.network, accelerator.device
        self._recipe, self._accelerator = recipe, accelerator
        self._is_sharded = accelerator.distributed_type == DistributedType.FSDP
        self.scaler = torch.amp.GradScaler(device.type, enabled=precision == "fp16")
        self._passes = Passes(
            network, device, DTYPES[precision], self.scaler, data.pad, trainee.rows, recipe.label_smoothing
        )
        room = _room_on_a_cpu(network.num_parameters()) if device.type == "cpu" else recipe.batch_tokens
        self.device_tokens = recipe.device_tokens or min(room, recipe.batch_tokens)
        self._recorded: RecordedPasses | None = None
        self._has_room = False
        if device.type == "cpu":
            keep_compiled_kernels()
            keep_freed_memory()
        if not self._is_sharded:
            network.to(device)
        if accelerator.distributed_type == DistributedType.MULTI_GPU:
            self._find_what_fits(data.examples)
        self._passes.network, prepared = accelerator.prepare(network, make_optimizer(network, recipe))
        self.optimizer = prepared.optimizer
        self._weights = list(trainee.trainable().values())
        alone_on_a_gpu = device.type == "cuda" and self._passes.network is network and not self._is_sharded
        plain = alone_on_a_gpu and not recipe.activation_checkpointing and network.config.model_type in _RECORDABLE
        if plain and recipe.cuda_graphs:
            self._recorded = RecordedPasses(self._passes, self.device_tokens, data.longest)

    def update(self, batch: Examples, step: int, lr: float) -> torch.Tensor:
        """Returns this process's share of the loss per label, and the gradient's norm, without waiting for the device."""
        while (loss := self._gradients(batch, step)) is None:
            if self._accelerator.num_processes > 1:
                raise UserError(
                    f"The GPU ran out of memory. Repeat the command with --device-tokens {self.device_tokens // 2}."
                )
            self._use_less_memory(batch)
        self.scaler.unscale_(self.optimizer)
        norm = whole(torch.nn.utils.clip_grad_norm_(self._weights, self._recipe.clip_norm, foreach=True))
        set_rate(self.optimizer, self._recipe, lr)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        # On a CPU, new gradients among the activations would fragment the heap.
        self.optimizer.zero_grad(set_to_none=self._recorded is None and self._accelerator.device.type != "cpu")
        if self.scaler.is_enabled():
            norm = norm.nan_to_num(0, 0)  # the scaler overflows on purpose now and then, and skips that step
        return torch.stack([loss, norm])

    def _gradients(self, batch: Examples, step: int) -> torch.Tensor | None:
        """None if the device ran out of memory."""
        accelerator, processes = self._accelerator, self._accelerator.num_processes
        shares = [np.arange(rank, len(batch.sources), processes) for rank in range(processes)]
        parts = [pack(share, batch.lengths, self.device_tokens) for share in shares]
        own, count = parts[accelerator.process_index], max(map(len, parts))
        # Gradients are averaged over the processes, and these must add up.
        per_label = processes / int(batch.lengths[:, 1].sum())
        self._seed(step)
        losses = []
        try:
            self._make_room_for_the_optimizer()
            for index in range(count):
                # Processes keep in step, so one with nothing left repeats an example with weight zero.
                part, weight = (own[index], per_label) if index < len(own) else (np.arange(1), 0.0)
                with (
                    accelerator.no_sync(self._passes.network)
                    if index < count - 1 and not self._is_sharded
                    else nullcontext()
                ):
                    losses.append((self._recorded or self._passes).run(batch.take(part), weight))
        except torch.OutOfMemoryError:
            return None
        return torch.stack(losses).sum() / processes

    def _make_room_for_the_optimizer(self) -> None:
        """A step of rate zero allocates its state now. Later, running out of memory could not be recovered from."""
        if self._has_room:
            return
        for weight in self._weights:
            weight.grad = torch.zeros_like(weight)
        self._has_room = True
        if self.optimizer.state:
            return
        set_rate(self.optimizer, self._recipe, 0.0)
        try:
            self.optimizer.step()
        except torch.OutOfMemoryError:
            raise UserError("The GPU has no room for the optimizer's state. Try --method lora.") from None
        for state in self.optimizer.state.values():
            state["step"].zero_()

    def _seed(self, step: int) -> None:
        """Dropout depends on the step alone, so a checkpoint needs no random state."""
        seed = int(
            np.random.SeedSequence([self._recipe.seed, step, self._accelerator.process_index]).generate_state(1)[0]
        )
        torch.default_generator.manual_seed(seed)
        if self._accelerator.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def release_memory(self) -> bool:
        """Drop the recordings, which hold a pass's memory for good. Returns whether there were any."""
        had_recordings, self._recorded = self._recorded is not None, None
        self._passes.network.zero_grad()
        torch.cuda.empty_cache()
        return had_recordings

    def _use_less_memory(self, batch: Examples) -> None:
        if self.release_memory():
            return
        if max(map(len, pack(np.arange(len(batch.sources)), batch.lengths, self.device_tokens))) == 1:
            raise UserError(
                "The device has no room to train on even one pair at a time. "
                "Try --method lora, --activation-checkpointing or a lower --max-length."
            )
        self.device_tokens //= 2
        tell(f"Out of memory: each update now takes passes of at most {self.device_tokens:,} tokens.")

    def _find_what_fits(self, examples: Examples) -> None:
        """DDP cannot recover from running out of memory in mid-step, so it tries the heaviest passes beforehand."""
        source, target = examples.lengths.T
        for heaviness in (source, target, target / source):
            batch = examples.take(np.argsort(-heaviness)[:4096])
            while not self._fits(batch.take(pack(np.arange(len(batch.sources)), batch.lengths, self.device_tokens)[0])):
                self._use_less_memory(batch)
        self._passes.network.zero_grad()
        fitting = torch.tensor([self.device_tokens], device=self._accelerator.device)
        self.device_tokens = int(self._accelerator.gather(fitting).min())

    def _fits(self, part: Examples) -> bool:
        trainable = self._passes.network.num_parameters(only_trainable=True)
        try:
            _optimizer_state_and_buckets = torch.empty(3 * trainable, device=self._accelerator.device)
            self._passes.run(part, 0.0)
        except torch.OutOfMemoryError:
            return False
        return True
