"""The Object, Pose and Align menus."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sparc_core.annotation.project import State
from sparc_gui.commands.command import Command, menu_of
from sparc_gui.state.editor import SAFE_SCORE
from sparc_gui.state.workbench import Workbench

if TYPE_CHECKING:
    from sparc_gui.window import Window

METRES, DEGREES = (0.01, 0.1), (1.0, 15.0)  # a fine step, and a coarse one with Shift


def object_menu(window: "Window") -> Iterator[Command]:
    bench = window.bench
    session, editor = bench.session, bench.editor
    new = menu_of("Object", lambda: session.selection)
    yield new("accept", "Accept", bench.confirm, "Return Enter", "check", repeats=False)
    yield new("reject", "Reject", bench.refuse, "Backspace", "close", repeats=False)
    yield new("reopen", "Mark as not reviewed", partial(editor.review, State.PROPOSED))
    yield new(
        "accept-all",
        f"Accept all above {SAFE_SCORE}",
        editor.accept_confident,
        "Ctrl+Shift+A",
        "check-all",
        short=f"Accept > {SAFE_SCORE}",
        needs=lambda: session.view,
    )
    yield new("next-model", "Next model", lambda: window.gallery.step(1), "M", starts_group=True)
    yield new("previous-model", "Previous model", lambda: window.gallery.step(-1), "Shift+M")
    yield new("mesh", "Use a mesh file…", window.files.ask_mesh)
    yield new(
        "merge", "Merge the selection", editor.merge, "Ctrl+J", "call-merge", starts_group=True
    )
    yield new("split", "Split off this frame's box", editor.split, "Ctrl+Shift+J", "call-split")
    yield new("delete", "Delete", editor.delete, "Del", "trash-can-outline")
    yield new("delete-box", "Delete this frame's box", editor.delete_box, "Shift+Del")


def pose_menu(bench: Workbench) -> Iterator[Command]:
    editor = bench.editor
    new = menu_of("Pose", lambda: bench.session.selection)

    def stepped(
        menu: str, titles: str, keys: str, edit: Callable[[float], None], steps: tuple[float, float]
    ) -> Iterator[Command]:
        """A pair of opposite commands, the one that lessens first; each fine and coarse."""
        for sign, title, key in zip((-1, 1), titles.split("|"), keys.split(), strict=True):
            id = title.lower().replace(" ", "-")
            yield new(id, title, partial(edit, sign * steps[0]), key, menu=menu)
            yield new(
                f"{id}-coarse",
                f"{title}, coarse",
                partial(edit, sign * steps[1]),
                f"Shift+{key}",
                menu=menu,
                on_sheet=False,
            )

    yield new(
        "turn-left-90", "Turn left by 90°", partial(editor.quarter_turn, 1), "Z", "rotate-left"
    )
    yield new(
        "turn-right-90", "Turn right by 90°", partial(editor.quarter_turn, -1), "X", "rotate-right"
    )
    yield new("flip", "Turn by 180°", partial(editor.quarter_turn, 2), "F", "rotate-360")
    yield new("upright", "Stand upright", editor.stand_upright, "U", "align-vertical-bottom")
    yield new("drop", "Drop to the floor", editor.drop, "G", "arrow-collapse-down")
    moves = (
        ("Move left|Move right", "Left Right"),
        ("Move nearer|Move away", "Down Up"),
        ("Lower|Raise", "S W"),
    )
    for axis, (titles, keys) in enumerate(moves):
        yield from stepped("/Move", titles, keys, partial(editor.nudge, axis), METRES)
    yield from stepped("/Turn", "Turn right|Turn left", "E Q", editor.turn, DEGREES)
    sizes = ("Narrower|Wider", "J L"), ("Shorter|Taller", "K I"), ("Shallower|Deeper", "H Y")
    for axis, (titles, keys) in enumerate(sizes):
        yield from stepped("/Resize", titles, keys, partial(editor.grow, axis), METRES)


def align_menu(bench: Workbench) -> Iterator[Command]:
    session, editor, go, scenes = bench.session, bench.editor, bench.navigator, bench.scene_aligner
    new = menu_of("Align", lambda: session.selection)

    def toggle_hold(part: str) -> None:
        session.hold = replace(session.hold, **{part: not getattr(session.hold, part)})

    yield new("refine", "Refine from here", editor.refine, "R", "auto-fix", short="Refine")
    for number, part in enumerate(("translation", "rotation", "size"), 1):
        yield new(
            f"hold-{part}",
            f"Hold the {part} while refining",
            partial(toggle_hold, part),
            f"Ctrl+{number}",
            "lock-outline",
            checked=lambda part=part: getattr(session.hold, part),
        )
    yield new("realign", "Align again from the box", editor.realign, "Shift+R", starts_group=True)
    yield new(
        "adopt",
        "Adopt the step on show",
        editor.adopt_step,
        "Ctrl+Return",
        "pin-outline",
        short="Adopt",
        needs=lambda: session.selection and session.timeline.index is not None,
    )
    yield new(
        "fit-shape", "Fit the shape", editor.fit_shape, "T", "vector-polygon", starts_group=True
    )
    yield new(
        "reset-shape",
        "Reset the shape",
        partial(editor.change, "Reset the shape", shape=()),
        "Shift+T",
        "restore",
        short="Reset",
    )
    new = menu_of("Align", lambda: go.scene and not scenes.progress)
    yield new(
        "align-all",
        "Align all frames of the scene",
        lambda: scenes.start([go.scene or ""]),
        "Ctrl+R",
        "creation",
        short="Align all",
        starts_group=True,
    )
    yield new("align-scenes", "Align all scenes", lambda: scenes.start(go.scenes), "Ctrl+Shift+R")
    yield new(
        "stop", "Stop aligning", scenes.cancel, "Ctrl+.", "stop", needs=lambda: scenes.progress
    )
