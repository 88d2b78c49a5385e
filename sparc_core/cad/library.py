"""What every source of CAD models offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from sparc_core.cad.model import CadModel

MESHES_KEPT = 256


class CadLibrary(ABC):
    """Models by id, read when first asked for. An id is "<synset>/<name>"."""

    def __init__(self) -> None:
        self.load = lru_cache(MESHES_KEPT)(self._read)

    @abstractmethod
    def ids(self, category: str) -> Sequence[str]:
        """The models of a class, in a stable order."""

    def stamp(self, cad: str) -> object:
        """Changes when the model does, and is quicker to learn than the model itself."""
        return None

    @abstractmethod
    def _read(self, cad: str) -> CadModel:
        """Raises `InputError` where the model is missing or broken."""
