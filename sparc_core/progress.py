"""Progress of long work, on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def tracked(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    yield from track(items, description, total=total, console=Console(stderr=True))
