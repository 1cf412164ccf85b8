"""`init`: a workspace outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

from derain_common.files import StrPath, write_text
from derain_pipeline import upgrading
from derain_pipeline.errors import PipelineError

TEMPLATES = Path(__file__).parent / "templates"
PROFILES = ("quick", "empty", "public", "gpu", "paper")
FOLDERS = "folders: {{reports: reports/{profile}, python: sh python.sh}}"
LAUNCHER = """# Runs the Python that `derain init` noted, here or, for an experiment's copy, in the workspace above it.
exec "$(cat "${PWD%%/.dvc/tmp/*}/.dvc/tmp/python" 2> /dev/null || echo python)" -P "$@"
"""
IGNORED = [
    *("/data/", "/weights/", "/checkpoints/", "/outputs/", "__pycache__/"),
    *("/reports/*/index.html", "/reports/*/gallery/", "/reports/*/maps.png"),
]


def _refresh(folder: Path) -> None:
    """Write what is ours in a workspace. A `dvc.yaml` that differs may hold the user's edits, so it is kept aside."""
    stages, path, ignore = (TEMPLATES / "stages.yaml").read_text("utf-8"), folder / "dvc.yaml", folder / ".gitignore"
    if path.exists() and path.read_text("utf-8") != stages:
        aside = next(name for n in range(1, 1000) if not (name := folder / f"dvc.yaml.{n}.old").exists())
        path.rename(aside)
        print(f"{path} was refreshed; the earlier one is {aside.name}", file=sys.stderr)
    if not path.exists():
        write_text(path, stages)
    if b"python.sh" in (folder / "params.yaml").read_bytes():  # A checkout's profiles use the Python on the PATH.
        write_text(folder / "python.sh", LAUNCHER)
        write_text(folder / ".dvc/tmp/python", sys.executable)
        lines = ignore.read_text("utf-8").splitlines() if ignore.exists() else []
        write_text(ignore, "".join(f"{line}\n" for line in [*lines, *(each for each in IGNORED if each not in lines)]))


def _create(folder: Path, profile: str) -> None:
    names = ("params.yaml", "dvc.yaml", "python.sh", ".dvc")
    if taken := next((name for name in names if (folder / name).exists()), None):
        raise PipelineError(f"{folder / taken}: already exists; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for command in (["git", "init", "--quiet"], [sys.executable, "-P", "-m", "dvc", "init", "--quiet"]):
        done = subprocess.run(
            command, cwd=folder, env=os.environ | {"DVC_NO_ANALYTICS": "1"}, capture_output=True, text=True
        )
        if done.returncode:
            raise PipelineError(f"{folder}: {done.stderr}")
    template = (TEMPLATES / f"{profile}.yaml").read_text("utf-8")
    write_text(folder / ".dvc/config", "[core]\n    analytics = false\n    check_update = false\n")
    write_text(folder / "params.yaml", re.sub(r"(?m)^folders:.*", FOLDERS.format(profile=profile), template))


def init(folder: StrPath, *, profile: str = "quick") -> None:
    """Make a git and DVC workspace, or bring one that exists up to date with this install.

    Args:
        folder: a new folder, a clone of a workspace, or a workspace of an earlier release, which is upgraded.
        profile: for a new workspace: `quick`, `empty`, `public`, `gpu` or `paper`.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     init(folder, profile="empty")
        ...     Path(folder, "params.yaml").is_file()
        True
    """
    folder = Path(folder)
    if profile not in PROFILES:
        raise PipelineError(f"unknown profile {profile!r}; choose from {', '.join(PROFILES)}")
    if (folder / "params.yaml").is_file() and re.search(rb"(?m)^folders:", (folder / "params.yaml").read_bytes()):
        upgrading.upgrade(folder)
    else:
        _create(folder, profile)
    _refresh(folder)
