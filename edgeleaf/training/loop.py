"""The one training loop, for teachers and students."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from edgeleaf.console import progress
from edgeleaf.errors import EdgeleafError
from edgeleaf.models.execution import depthwise_in_float32, half_precision, to_input
from edgeleaf.recipes.method import Method
from edgeleaf.training.checkpoint import restore_checkpoint, save_checkpoint
from edgeleaf.training.device import training_device
from edgeleaf.training.feed import Feed, prepared
from edgeleaf.training.head import standardised_head

_PRECISION_NAMES = {None: "no", torch.bfloat16: "bf16", torch.float16: "fp16"}
_WARMUP_SHARE = 0.08

# From a network's outputs and their targets to one loss for each example.
Objective = Callable[[Any, Tensor], Tensor]


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    steps_per_epoch: int
    weight_decay: float = 0.02
    head_rate: float = 1e-3
    method: Method = field(default_factory=Method)


def fit(
    network: nn.Module,
    feed: Feed,
    schedule: Schedule,
    *,
    title: str,
    checkpoint: Path | None = None,
    objective: Objective | None = None,
) -> None:
    """Train `network` in place. With a `checkpoint`, an interruption costs at most one epoch."""
    device = training_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d) and layer.affine and not layer.weight.requires_grad:
            layer.eval()  # a frozen layer keeps its statistics too
    torch.manual_seed(feed.seed)
    with (
        standardised_head(network, to_input(feed.batch(schedule.steps)[0], device)),
        depthwise_in_float32(network),
    ):
        _take_steps(network, feed, schedule, title, checkpoint, device, objective or _cross_entropy)
    network.zero_grad()
    network.cpu().eval()


def _take_steps(
    network: nn.Module,
    feed: Feed,
    schedule: Schedule,
    title: str,
    checkpoint: Path | None,
    device: torch.device,
    objective: Objective,
) -> None:
    accelerator = Accelerator(
        cpu=device.type == "cpu", mixed_precision=_PRECISION_NAMES[half_precision(device)]
    )
    optimiser = _optimiser(network, schedule)
    first = restore_checkpoint(checkpoint, network, optimiser) if checkpoint and checkpoint.exists() else 0
    # accelerate marks and patches what it prepares, so it gets a wrapper that is thrown away.
    model, optimiser = accelerator.prepare(nn.Sequential(network), optimiser)
    steps, chunk = range(first, schedule.steps), feed.batch_size

    with progress(title, len(steps)) as advance:
        for step, (pixels, targets) in zip(steps, prepared(feed.batch, steps, device), strict=True):
            torch.manual_seed(feed.seed * 1_000_003 + step)
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate_factor(step, schedule.steps)
            images = to_input(pixels, device)  # (B, 3, S, S)
            loss, chunk = _backward(
                accelerator, model, images, torch.from_numpy(targets).to(device), chunk, objective
            )
            if not math.isfinite(loss):
                raise EdgeleafError(f"{title}: the loss diverged. Set a lower rate than {schedule.rate}.")
            optimiser.step()
            advance(1)
            if checkpoint and ((step + 1) % schedule.steps_per_epoch == 0 or step + 1 == schedule.steps):
                save_checkpoint(checkpoint, network, optimiser, step + 1)


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, targets, reduction="none")


def rate_factor(step: int, steps: int) -> float:
    """A linear warm-up, then a half cosine down to zero."""
    warmup = min(1.0, (step + 1) / (_WARMUP_SHARE * steps))
    return warmup * (1 + math.cos(math.pi * step / steps)) / 2


def _backward(
    accelerator: Accelerator,
    model: nn.Module,
    images: Tensor,
    targets: Tensor,
    chunk: int,
    objective: Objective,
) -> tuple[float, int]:
    """Accumulate a batch's gradient, `chunk` photos at a time. Returns the loss and the chunk that fitted."""
    while True:
        model.zero_grad()
        try:
            total = 0.0
            for part, wanted in zip(images.split(chunk), targets.split(chunk), strict=True):
                loss = objective(model(part), wanted).sum() / len(images)
                accelerator.backward(loss)
                total += loss.item()
            return total, chunk
        except torch.OutOfMemoryError:
            if chunk <= 2:
                raise EdgeleafError(
                    "The model does not fit the GPU's memory. Set a smaller image_size."
                ) from None
            chunk //= 2


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, weight in network.named_parameters():
        # A fresh head has no pretrained knowledge to protect.
        rate = max(schedule.rate, schedule.head_rate) if name.startswith("head.") else schedule.rate
        groups.setdefault((rate, schedule.weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
    return torch.optim.AdamW(
        [
            {"params": weights, "peak": rate, "weight_decay": decay}
            for (rate, decay), weights in groups.items()
        ],
        fused=True,
    )
