"""Writing JSON, and users' names as file names."""

import hashlib
import re
from pathlib import Path
from typing import Any

import msgspec

from sparc_core.files import write_atomically


def encode_json(value: Any) -> bytes:
    """NumPy's arrays and numbers are written as lists and numbers."""
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist())


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, encode_json(value) + b"\n")


def safe_name(name: str) -> str:
    """A file name that stays in its folder on any system. Different names stay different."""
    safe = re.sub(r"[^\w .+-]|^[. -]|[. ]$", "_", name)[:80]
    if safe == name and not re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d|)(\..*)?", name):
        return name
    return f"{safe.replace('.', '_')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
