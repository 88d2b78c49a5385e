"""Any path of CAD models as one library, with the built-in furniture behind it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from sparc_core.cad.builtin import BuiltinLibrary, builtin_ids, is_builtin
from sparc_core.cad.class_table import ClassTable
from sparc_core.cad.classes import ObjectClass, category_of
from sparc_core.cad.cuboid import cuboid, cuboid_id, is_cuboid
from sparc_core.cad.files.folders import FolderLibrary, brief_list
from sparc_core.cad.files.sh3f import SweetHomeLibrary
from sparc_core.cad.ids import category_of_id, in_class
from sparc_core.cad.library import CadLibrary
from sparc_core.cad.model import CadModel
from sparc_core.cad.orientation import AXES, Orientation
from sparc_core.errors import InputError
from sparc_core.files.reading import list_folder

log = logging.getLogger(__name__)


class Library(CadLibrary):
    """Built-in ids and cuboids always load.

    A class of which the path has no model gets the furniture of the built-in class that it is
    like, as "desk" is like "table", or else a cuboid.
    """

    def __init__(self, folder: FolderLibrary | None, sweet_home: SweetHomeLibrary) -> None:
        super().__init__(sweet_home.classes)
        self.folder, self.sweet_home, self._builtin = folder, sweet_home, BuiltinLibrary()

    def own_ids(self, category: str) -> list[str]:
        """The class's models in the path, if any."""
        return [*(self.folder.ids(category) if self.folder else ()), *self.sweet_home.ids(category)]

    def ids(self, category: str) -> Sequence[str]:
        if own := self.own_ids(category):
            return own
        if like := category_of(category):
            return _builtin_ids_as(like, category)
        return [cuboid_id(category)]

    def listed_id(self, cad: str) -> str:
        return self.folder.listed_id(cad) if self.folder else cad

    def stamp(self, cad: str) -> object:
        return None if is_cuboid(cad) or _builtin_id(cad) else self._source_of(cad).stamp(cad)

    def _read(self, cad: str) -> CadModel:
        if is_cuboid(cad):
            return cuboid(category_of_id(cad))
        if builtin := _builtin_id(cad):
            return replace(self._builtin.load(builtin), id=cad, category=category_of_id(cad))
        return self._source_of(cad).load(cad)

    def _source_of(self, cad: str) -> CadLibrary:
        if self.sweet_home.entry(cad):
            return self.sweet_home
        if self.folder is None:
            raise InputError(f"the model {cad!r} is not built in; give its library as `cads`")
        return self.folder


@cache
def _builtin_ids_as(like: str, category: str) -> tuple[str, ...]:
    return tuple(in_class(cad, category) for cad in builtin_ids(like))


def _builtin_id(cad: str) -> str | None:
    """The id of the built-in model that this one is, under its own class or another."""
    like = category_of(category_of_id(cad))
    return original if like and is_builtin(original := in_class(cad, like)) else None


def open_library(
    path: Path | None,
    up_axis: str | None = None,
    front_axis: str | None = None,
    orientations: Mapping[str, Orientation] | None = None,
    classes: Iterable[ObjectClass] = (),
) -> Library:
    """ShapeNet, meshes by class, .sh3f files, or a folder that mixes them. None: built-in only.

    `up_axis` and `front_axis` state those axes for all loose meshes. `orientations` states both
    for single ones, by their ids without an orientation. `classes` are the user's own.
    """
    _check_axes(up_axis, front_axis)
    table = ClassTable(classes)
    if path is None:
        return Library(None, SweetHomeLibrary([], table))
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    files = [Path(entry) for entry in list_folder(path)] if path.is_dir() else [path]
    sweet_home = SweetHomeLibrary([file for file in files if file.suffix.lower() == ".sh3f"], table)
    folder = FolderLibrary(path, table, up_axis, front_axis, orientations)
    unused = brief_list(folder.unused)
    if not sweet_home.catalogue and folder.is_empty:
        raise InputError(
            f"{path}: no CAD models; expected ShapeNetCore, .sh3f files, "
            "or meshes whose files or folders are named by class, such as chair/"
            + (f"; not used: {unused}" if unused else "")
        )
    if unused:
        log.warning("%s: not used (no class in the name, or another format): %s", path, unused)
    return Library(folder, sweet_home)


def _check_axes(up_axis: str | None, front_axis: str | None) -> None:
    for option, axis in (("up_axis", up_axis), ("front_axis", front_axis)):
        if axis not in (None, *AXES):
            raise InputError(f"`{option}` must be one of {', '.join(AXES)}, not {axis!r}")
    if up_axis and front_axis and up_axis[-1] == front_axis[-1]:
        raise InputError("`up_axis` and `front_axis` must be at a right angle")
