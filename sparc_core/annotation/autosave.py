"""A project's place on disk: held against other windows, and written in the background."""

import hashlib
import itertools
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from sparc_core.annotation.project import Project
from sparc_core.annotation.storage import SUFFIX, ProjectWriter
from sparc_core.errors import InputError

PAUSE = (
    0.2  # seconds before a save: the edit is drawn first, and a drag is not saved pixel by pixel
)
RETRY = 2.0


def unnamed_folder() -> Path:
    return user_data_path("sparc", appauthor=False) / "projects"


def unnamed_paths(data: Path | None) -> Iterator[Path]:
    """Where the unnamed project of a data set is kept, and then the places for its copies."""
    name = re.sub(r"\W+", "-", data.name)[:40] if data else "built-in-room"
    digest = hashlib.sha256(bytes(data)).hexdigest()[:8] if data else "0"
    for copy in itertools.count(1):
        yield unnamed_folder() / f"{name}-{digest}{f'-copy-{copy}' if copy > 1 else ''}{SUFFIX}"


class InUseError(InputError):
    """Another window holds the project file."""


class ProjectFile:
    """Raises `InputError` at once where the place is taken or cannot be written."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.error: str | None = None  # why the last save failed
        self.on_saved: Callable[[], None] = lambda: None  # after each try, on the saving thread
        # The system drops the lock when a process dies, so a crash leaves nothing to clear.
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"), thread_local=False)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path.parent).close()
            self._lock.acquire(blocking=False)
        except Timeout as error:
            raise InUseError(f"{path}: is open in another window") from error
        except OSError as error:
            raise InputError(f"{path}: cannot write: {error.strerror}") from error
        self._writer = ProjectWriter(self.path)
        self._wanted: Callable[[], None] | None = None
        self._written: Callable[[], None] | None = None
        self._writing = threading.Lock()
        self._wake, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_saving, name="autosave", daemon=True)
        self._thread.start()

    @property
    def saved(self) -> bool:
        return self._wanted is self._written

    def save_soon(self, project: Project) -> None:
        self._wanted = self._writer.snapshot(project)
        self._wake.set()

    def flush(self) -> bool:
        """Write what is waiting, and say whether it is on disk."""
        with self._writing:
            write = self._wanted
            if write and write is not self._written:
                try:
                    write()
                    self._written, self.error = write, None
                except InputError as error:
                    self.error = str(error)
            return self.error is None

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        self._thread.join()
        self.flush()
        self._lock.release()

    def _keep_saving(self) -> None:
        while not self._closed.is_set():
            self._wake.wait(RETRY if self.error else None)
            self._closed.wait(PAUSE)
            self._wake.clear()
            self.flush()
            self.on_saved()
