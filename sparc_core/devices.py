"""The device that a network runs on."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from sparc_core.errors import InputError

TOKENS_A_THREAD = 4000


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"--device {name}: no such device on this machine") from error


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated half precision is slower than full precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def threads_for(tokens: int) -> Iterator[None]:
    """Small work is no faster on several threads, and on a busy machine many times slower."""
    available = torch.get_num_threads()
    torch.set_num_threads(max(1, min(available, tokens // TOKENS_A_THREAD)))
    try:
        yield
    finally:
        torch.set_num_threads(available)
