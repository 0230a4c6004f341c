"""What the loop saves after each epoch, so that an interrupted training goes on where it stopped."""

from pathlib import Path

import torch
from torch import nn

from edgeleaf.models.weights import load_tensors, save_tensors


def save_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    save_tensors(path, tensors | {"loop/step": torch.tensor(step)})


def restore_checkpoint(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Returns the number of steps already taken."""
    sections: dict[str, dict[str, torch.Tensor]] = {}
    for key, value in load_tensors(path).items():
        section, _, name = key.partition("/")
        sections.setdefault(section, {})[name] = value
    network.load_state_dict(sections.pop("network"))
    step = int(sections.pop("loop")["step"])
    states = {int(index): state for index, state in sections.items()}
    # Fused optimisers walk a weight and its state together through memory, so their layouts must match.
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    for index, state in states.items():
        for name, value in state.items():
            if value.shape == weights[index].shape:
                state[name] = torch.empty_like(weights[index]).copy_(value)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    return step
