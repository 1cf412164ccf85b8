"""A picture of what each method made of one scene, with its physical maps."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

COLUMNS = ("input", "output", "target", "transmission", "airlight", "rain layer")


def write(path: Path, rows: Mapping[str, Mapping[str, Any]]) -> None:
    """`rows` holds, by run, a picture for each of `COLUMNS` that it has. The airlight is three numbers."""
    figure = Figure((2.4 * len(COLUMNS), 1.9 * max(1, len(rows))), layout="constrained")
    for line, (run, pictures) in enumerate(rows.items()):
        for at, column in enumerate(COLUMNS):
            axes = figure.add_subplot(len(rows), len(COLUMNS), line * len(COLUMNS) + at + 1, xticks=[], yticks=[])
            axes.set(title=column if line == 0 else "", ylabel=run if at == 0 else "")
            picture, caption = pictures.get(column), "not in this model"
            if picture is not None and column == "airlight":
                caption = ", ".join(f"{value:.2f}" for value in picture)
                axes.imshow(np.broadcast_to(picture.clip(0, 1), pictures["input"].shape))
            elif picture is not None:
                axes.imshow(picture.squeeze(), cmap="gray", vmin=0, vmax=255)
                continue
            axes.set_frame_on(picture is not None)
            axes.text(0.5, 0.5, caption, ha="center", va="center", transform=axes.transAxes)
    figure.savefig(path, dpi=90, metadata={"Software": None})
