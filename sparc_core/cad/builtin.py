"""The built-in furniture, as a library."""

import re
from collections.abc import Callable, Sequence

from sparc_core.cad.categories import SYNSETS, find_category
from sparc_core.cad.furniture import beds, fixtures, seats, sofas, storage, tables
from sparc_core.cad.furniture.parts import Design
from sparc_core.cad.library import CadLibrary
from sparc_core.cad.model import CadModel
from sparc_core.errors import InputError

MODELS_LISTED = 48  # of each class; training draws on many more of the same makers

MAKERS: dict[str, Callable[[Design], None]] = {
    "bathtub": fixtures.bathtub,
    "bed": beds.bed,
    "bin": fixtures.bin_,
    "bookshelf": storage.bookshelf,
    "cabinet": storage.cabinet,
    "chair": seats.chair,
    "display": fixtures.display,
    "sofa": sofas.sofa,
    "table": tables.table,
}
_ID = re.compile(r"(\d{8})/builtin-(\d{3,6})")


def is_builtin(cad: str) -> bool:
    return _ID.fullmatch(cad) is not None


def builtin_design(category: str, number: int) -> Design:
    """Projects name these models by number, so a number's shape must never change."""
    design = Design(f"{SYNSETS[category]}/builtin-{number:03d}", category)
    MAKERS[category](design)
    return design


class BuiltinLibrary(CadLibrary):
    def ids(self, category: str) -> Sequence[str]:
        return [f"{SYNSETS[category]}/builtin-{number:03d}" for number in range(MODELS_LISTED)]

    def _read(self, cad: str) -> CadModel:
        match = _ID.fullmatch(cad)
        category = match and find_category(match[1])
        if not match or not category:
            raise InputError(f"{cad}: not a built-in model; name its library with --cads")
        return builtin_design(category, int(match[2])).model()
