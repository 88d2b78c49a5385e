"""SPARC as others install it: every command runs outside the checkout, with its weights."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.commands import ROOM_BOXES

CHECKOUT = Path(__file__).parent.parent


def run(*command, cwd):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    junk = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    source = shutil.copytree(CHECKOUT, folder / "source", ignore=junk)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, source, cwd=folder)
    shutil.rmtree(source)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_installed(package, tmp_path, monkeypatch):
    home = tmp_path / "env"
    venv.create(home)
    paths = sysconfig.get_paths(vars={"base": home, "platbase": home})
    # The dependencies are borrowed; the editable install's hook is not, as .pth files do not nest.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    scripts = Path(paths["scripts"])
    install = ("-m", "pip", "install", "--no-deps", "--ignore-installed", package(tmp_path))
    run(scripts / "python", *install, cwd=tmp_path)
    where = "import sparc_core.assets as a; print(a.__file__); print(a.DEMO_ROOM)"
    code, room = map(Path, run(scripts / "python", "-c", where, cwd=tmp_path).splitlines())
    assert code.is_relative_to(home)
    assert room.is_relative_to(home)
    assert (room.parent / "depth-decoder.safetensors").exists()

    sparc, frames = scripts / "sparc", room / "frames"
    run(sparc, "align", frames, "--boxes", room / ROOM_BOXES.name, "-o", "a.json", cwd=tmp_path)
    truth = ("--annotations", room / "full_annotations.json", "--frames", frames)
    scored = run(sparc, "evaluate", "a.json", *truth, "--json", "--report", "a.html", cwd=tmp_path)
    assert json.loads(scored)["correct"] >= 9
    run(sparc, "train", "-o", "run", "--steps", 2, "--batch-size", 4, cwd=tmp_path)
    assert (tmp_path / "run/weights.safetensors").exists()
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    run(scripts / "sparc-gui", "--screenshot", "window.png", cwd=tmp_path)
    assert (tmp_path / "window.png").stat().st_size > 50_000
