"""Commands as data. One table makes the menus, the toolbar, the keys and the sheet of keys."""

from typing import TYPE_CHECKING

from sparc_gui.commands.command import Command
from sparc_gui.commands.objects import align_menu, object_menu, pose_menu
from sparc_gui.commands.project import edit_menu, file_menu, go_menu
from sparc_gui.commands.view import view_menu

if TYPE_CHECKING:
    from sparc_gui.window import Window


def commands(window: "Window") -> list[Command]:
    return [
        *file_menu(window),
        *edit_menu(window.bench),
        *go_menu(window.bench),
        *object_menu(window),
        *pose_menu(window.bench),
        *align_menu(window.bench),
        *view_menu(window),
        Command("keys", "Help", "Keys", window.show_keys, "F1 ?", "keyboard-outline"),
    ]
