"""Every PyTorch part needs a device, seeded weights, and state as named arrays."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from spriterl.core.errors import SpriterlError
from spriterl.core.state import State


def find_device(name: str) -> torch.device:
    """Give the device called `name`; `auto` is the first GPU, or else the CPU."""
    present = ["cpu"]
    if torch.cuda.is_available():
        present += [f"cuda:{index}" for index in range(torch.cuda.device_count())] + ["cuda"]
    if torch.backends.mps.is_available():
        present.append("mps")
    if name != "auto" and name not in present:
        choices = ", ".join(["auto", *present])
        raise SpriterlError(f"learner.device {name!r} is not available here; choose from {choices}")
    return torch.device(present[-1] if name == "auto" else name)


def has_bfloat16(device: torch.device) -> bool:
    """Say if the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device.type == "cpu" and probe is not None and bool(probe())


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Layers built inside take their weights from `rng`, and leave PyTorch's stream as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


def network_state(network: torch.nn.Module) -> State:
    return {name: t.cpu().contiguous().numpy() for name, t in network.state_dict().items()}


def restore_network(network: torch.nn.Module, state: State) -> None:
    """Take over what `network_state` gave."""
    network.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
