"""`init`: a workspace outside the checkout."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import derain_benchmarks
import derain_models
from derain_pipeline.errors import PipelineError

TEMPLATES = Path(__file__).parent / "templates"
FOLDERS = (
    "folders: {{models: code/models, benchmarks: code/benchmarks, pipeline: code/pipeline, "
    "reports: reports/{profile}, python: code/python}}"
)
IGNORED = """/code/
/data/
/weights/
/checkpoints/
/outputs/
/reports/*/index.html
/reports/*/maps.png
__pycache__/
"""


def _link(code: Path) -> None:
    """Stages depend on the installed code through links, which keeps absolute paths out of `dvc.lock`."""
    code.mkdir(exist_ok=True)
    packages = {"models": derain_models.__file__, "benchmarks": derain_benchmarks.__file__, "pipeline": __file__}
    for name, file in packages.items():
        (code / name).unlink(missing_ok=True)
        (code / name).symlink_to(Path(file).parent, target_is_directory=True)
    (code / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P "$@"\n')
    (code / "python").chmod(0o755)


def init(folder: str | os.PathLike[str], *, profile: str = "quick") -> None:
    """Make a workspace. In one that exists, such as a fresh clone, only the links to the code are made again."""
    folder, template = Path(folder), TEMPLATES / f"{profile}.yaml"
    if profile == "stages" or not template.is_file():
        raise PipelineError(f"unknown profile {profile!r}; choose quick, public, gpu or paper")
    if (folder / "params.yaml").is_file() and b"code/python" in (folder / "params.yaml").read_bytes():
        _link(folder / "code")
        return
    files = {
        "params.yaml": re.sub(r"(?m)^folders:.*", FOLDERS.format(profile=profile), template.read_text("utf-8")),
        "dvc.yaml": (TEMPLATES / "stages.yaml").read_text("utf-8"),
        ".gitignore": IGNORED,
        ".dvcignore": "__pycache__\n",
    }
    if taken := next((name for name in (*files, "code", ".dvc") if (folder / name).exists()), None):
        raise PipelineError(f"{folder / taken}: already exists; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for command in (["git", "init", "--quiet"], [sys.executable, "-P", "-m", "dvc", "init", "--quiet"]):
        done = subprocess.run(
            command, cwd=folder, env=os.environ | {"DVC_NO_ANALYTICS": "1"}, capture_output=True, text=True
        )
        if done.returncode:
            raise PipelineError(f"{folder}: {done.stderr}")
    files[".dvc/config"] = "[core]\n    analytics = false\n    check_update = false\n"
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    _link(folder / "code")
