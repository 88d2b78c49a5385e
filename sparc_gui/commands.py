"""The table of commands."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sparc_core.annotation.project import State
from sparc_core.export.formats import FORMATS
from sparc_gui.actions import Command, Test
from sparc_gui.state.editor import SAFE_SCORE
from sparc_gui.state.look import Backdrop, Style
from sparc_gui.state.session import Tool
from sparc_gui.state.workbench import Workbench
from sparc_gui.theme import Theme

if TYPE_CHECKING:
    from sparc_gui.window import Window

METRES, DEGREES = (0.01, 0.1), (1.0, 15.0)  # a fine step, and a coarse one with Shift


def commands(window: "Window") -> list[Command]:
    bench = window.bench
    groups = _file(window), _edit(bench), _go(bench), _object(window), _pose(bench), _align(bench)
    help = Command("keys", "Help", "Keys", window.show_keys, "F1 ?", "keyboard-outline")
    return [*(command for group in (*groups, _view(window)) for command in group), help]


def _menu(name: str, needs: Test | None) -> Callable[..., Command]:
    """Makes the commands of one menu: `id, title, run, keys, icon`, and any other field."""
    return lambda id, *fields, menu="", **more: Command(
        id, name + menu, *fields, **{"needs": needs, **more}
    )


def _file(window: "Window") -> Iterator[Command]:
    files, exports, session = window.files, window.exports, window.bench.session
    always, new = _menu("File", None), _menu("File", lambda: session.is_open)
    yield always("open", "Open a photo, recording or project…", files.ask_file, "Ctrl+O")
    yield always(
        "open-folder", "Open a folder…", files.ask_folder, "Ctrl+Shift+O", "folder-open-outline"
    )
    yield always("room", "Open the built-in room", files.open)
    yield always("forget", "Clear the list", files.forget_recent, menu="/Open recent")
    yield new("save", "Save", files.save, "Ctrl+S", "content-save-outline", starts_group=True)
    yield new("save-as", "Save as…", files.save_as, "Ctrl+Shift+S")
    yield new("boxes", "Use boxes…", partial(files.ask_option, "boxes"), starts_group=True)
    yield new("cads", "Use a CAD library…", partial(files.ask_option, "cads"))
    yield new("annotations", "Use annotations…", partial(files.ask_option, "annotations"))
    yield new(
        "correct",
        "Correct the annotations",
        window.bench.editor.adopt_annotations,
        needs=lambda: session.is_open and session.pipeline.scans,
    )
    yield new("predictions", "Compare with predictions…", files.ask_predictions, "", "file-compare")
    for name, format in FORMATS.items():
        first = name == "scan2cad"
        yield new(
            f"export-{name}",
            f"{format.title}…",
            partial(exports.ask, name),
            "Ctrl+E" * first,
            menu="/Export",
            starts_group=first,
        )
    yield new(
        "reviewed-only",
        "Only reviewed objects",
        exports.toggle_reviewed_only,
        checked=lambda: exports.reviewed_only,
        menu="/Export",
        starts_group=True,
    )
    for kind in ("figure", "video"):
        yield new(
            kind,
            f"Save a {kind} of the refinement…",
            partial(exports.ask_picture, kind),
            needs=lambda: session.view,
        )
    yield always("quit", "Quit", window.close, "Ctrl+Q", starts_group=True)


def _edit(bench: Workbench) -> Iterator[Command]:
    session = bench.session
    new = _menu("Edit", lambda: session.view)

    def tool(which: Tool, start: Callable[[], None] | None = None) -> Callable[[], None]:
        begin = start or partial(session.set_tool, which)
        return lambda: session.set_tool(Tool.SELECT) if session.tool is which else begin()

    yield new(
        "undo",
        "Undo",
        partial(bench.travel, False),
        "Ctrl+Z",
        "undo",
        needs=lambda: session.history.undoable,
    )
    yield new(
        "redo",
        "Redo",
        partial(bench.travel, True),
        "Ctrl+Shift+Z Ctrl+Y",
        "redo",
        needs=lambda: session.history.redoable,
    )
    yield new("escape", "Cancel, or deselect", bench.escape, "Esc")
    yield new(
        "box",
        "Draw a box",
        tool(Tool.BOX),
        "B",
        "vector-square-plus",
        checked=lambda: session.tool is Tool.BOX,
        starts_group=True,
    )
    yield new(
        "pairs",
        "Pose from point pairs",
        tool(Tool.PAIRS, bench.pairing.start),
        "P",
        "vector-line",
        checked=lambda: session.tool is Tool.PAIRS,
        needs=lambda: session.selection,
    )
    yield new(
        "measure",
        "Measure, or set a true length",
        tool(Tool.MEASURE),
        "Ctrl+L",
        "ruler",
        checked=lambda: session.tool is Tool.MEASURE,
    )


def _go(bench: Workbench) -> Iterator[Command]:
    session, go, playback = bench.session, bench.navigator, bench.playback
    new = _menu("Go", lambda: session.is_open)
    yield new("previous", "Previous frame", partial(go.step, -1), "A PgUp", "chevron-left")
    yield new("next", "Next frame", partial(go.step, 1), "D PgDown", "chevron-right")
    yield new("previous-scene", "Previous scene", partial(go.step_scene, -1), "Ctrl+PgUp")
    yield new("next-scene", "Next scene", partial(go.step_scene, 1), "Ctrl+PgDown")
    yield new(
        "best-frame",
        "Best frame of the object",
        lambda: go.go_to_object(bench.editor.item),
        "V",
        "image-filter-center-focus",
        needs=lambda: session.selection,
    )
    yield new(
        "review", "Next to review", go.review, "N", "arrow-right", short="Next", starts_group=True
    )
    yield new("review-back", "Previous to review", partial(go.review, -1), "Shift+N")
    yield new("next-object", "Next object in the frame", session.select_next, "O")
    yield new(
        "second",
        "Second frame",
        go.toggle_second,
        "C",
        "compare",
        checked=lambda: session.second,
        starts_group=True,
    )
    for offset, id, keys in ((-1, "Previous", "Shift+A"), (1, "Next", "Shift+D")):
        yield new(
            f"{id.lower()}-second", f"{id} second frame", partial(go.step_second, offset), keys
        )
    new = _menu("Go", lambda: session.view)
    yield new(
        "step-back",
        "Step back",
        partial(playback.step, -1),
        ",",
        "skip-previous",
        starts_group=True,
    )
    yield new(
        "play",
        "Play the refinement",
        playback.toggle,
        "Space",
        "play",
        checked=lambda: playback.playing,
    )
    yield new("step-on", "Step forward", partial(playback.step, 1), ".", "skip-next")
    for track in range(4):
        yield new(
            f"track-{track}",
            f"The start at {90 * track}°",
            partial(playback.choose_track, track),
            str(track + 1),
        )


def _object(window: "Window") -> Iterator[Command]:
    bench = window.bench
    session, editor = bench.session, bench.editor
    new = _menu("Object", lambda: session.selection)
    yield new("accept", "Accept", bench.confirm, "Return Enter", "check", repeats=False)
    yield new("reject", "Reject", bench.refuse, "Backspace", "close", repeats=False)
    yield new("reopen", "Mark as not reviewed", partial(editor.review, State.PROPOSED))
    yield new(
        "accept-all",
        f"Accept all above {SAFE_SCORE}",
        editor.accept_confident,
        "Ctrl+Shift+A",
        "check-all",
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


def _pose(bench: Workbench) -> Iterator[Command]:
    editor = bench.editor
    new = _menu("Pose", lambda: bench.session.selection)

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


def _align(bench: Workbench) -> Iterator[Command]:
    session, editor, go, scenes = bench.session, bench.editor, bench.navigator, bench.scene_aligner
    new = _menu("Align", lambda: session.selection)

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
    new = _menu("Align", lambda: go.scene and not scenes.progress)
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


def _view(window: "Window") -> Iterator[Command]:
    session = window.bench.session
    new = _menu("View", None)

    def pick(field: str, value: Style | Backdrop, keys: str, menu: str) -> Command:
        return new(
            f"{field}-{value}",
            value.capitalize(),
            partial(session.set_look, **{field: value}),
            keys,
            checked=lambda: getattr(session.look, field) is value,
            menu=menu,
        )

    def switch(field: str, title: str, keys: str, icon: str = "", first: bool = False) -> Command:
        return new(
            f"show-{field}",
            title,
            lambda: session.set_look(**{field: not getattr(session.look, field)}),
            keys,
            icon,
            checked=lambda: getattr(session.look, field),
            starts_group=first,
        )

    def fade(step: float) -> None:
        session.set_look(opacity=min(max(round(session.look.opacity + step, 2), 0.0), 1.0))

    for number, style in enumerate(Style, 1):
        yield pick("style", style, f"Alt+{number}", "/Style")
    for number, backdrop in enumerate(Backdrop, 5):
        yield pick("backdrop", backdrop, f"F{number}", "/Backdrop")
    yield new("fainter", "Fainter models", partial(fade, -0.1), "[")
    yield new("stronger", "Stronger models", partial(fade, 0.1), "]")
    yield switch("models", "Models", "5", "cube-outline", first=True)
    yield switch("boxes", "Boxes", "6", "selection")
    yield switch("truth", "Ground truth", "7", "target")
    yield switch("samples", "Points that the network saw", "8", "blur")
    yield switch("occlusion", "Occlusion by the scene", "9", "flip-to-back")
    yield switch("scan", "Scan mesh in the 3D view", "")
    yield new(
        "zoom-in", "Zoom in", lambda: window.views.photo.zoom_by(1.4), "+ =", starts_group=True
    )
    yield new("zoom-out", "Zoom out", lambda: window.views.photo.zoom_by(1 / 1.4), "-")
    yield new("fit", "Fit the views", lambda: window.views.fit(), "0 Home", "fit-to-screen-outline")
    for theme in Theme:
        yield new(
            f"theme-{theme}",
            theme.capitalize(),
            partial(window.set_theme, theme),
            menu="/Theme",
            checked=lambda theme=theme: window.theme is theme,
            starts_group=theme is Theme.SYSTEM,
        )
    yield new("reset-panels", "Put the panels back", window.reset_panels, menu="/Panels")
