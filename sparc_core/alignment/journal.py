"""Finished work, written down as it is done, so that a stopped run goes on where it was."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sparc_core.errors import InputError
from sparc_core.formats.predictions import decode_frame, encode_frame
from sparc_core.records import PosedObject


@dataclass
class Done:
    """The results of one piece of work: a frame, or a scene."""

    name: str
    frames: dict[str, list[PosedObject]]
    skipped: dict[str, str]
    depth: str


class _Line(msgspec.Struct):
    run: str
    name: str
    frames: list[msgspec.Raw]
    depth: str


class Journal:
    """A folder beside the output, with a file of JSON lines for each process."""

    def __init__(self, output: Path, run: str, process: int) -> None:
        """`run` sums up the inputs: work that was done on others is not reused."""
        self._folder, self._run = output.with_name(output.name + ".partial"), run
        self._file = self._folder / f"process-{process}.jsonl"
        if output.is_dir():
            raise InputError(f"{output}: is a folder; name a file to write")
        self._append(b"")  # an unwritable place shows now, and a torn last line is closed

    def read(self) -> dict[str, Done]:
        done = {}
        for file in self._files():
            for text in file.read_bytes().splitlines():
                with suppress(msgspec.MsgspecError, InputError):  # torn by the stop
                    line = msgspec.json.decode(text, type=_Line)
                    if line.run == self._run:
                        frames = dict(decode_frame(file, bytes(entry)) for entry in line.frames)
                        done[line.name] = Done(line.name, frames, {}, line.depth)
        return done

    def add(self, done: Done) -> None:
        if not done.skipped:  # what failed is tried again, in case it was mended
            frames = [msgspec.Raw(encode_frame(*frame)) for frame in done.frames.items()]
            self._append(msgspec.json.encode(_Line(self._run, done.name, frames, done.depth)))

    def discard(self) -> None:
        with suppress(OSError):  # whatever else is in the folder stays
            for file in self._files():
                file.unlink()
            self._folder.rmdir()

    def _files(self) -> list[Path]:
        return list(self._folder.glob("process-*.jsonl"))

    def _append(self, line: bytes) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                file.write(line + b"\n")
        except OSError as error:
            raise InputError(f"{self._folder.parent}: cannot write: {error.strerror}") from error
