"""Run a model on data sets, and print its scores under every protocol, with its size and speed."""

import contextlib
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from derain_pipeline import scoring_options, tuning
from derain_pipeline.model_options import MODEL_HELP, add_weights_and_config

OPTIONS = ("weights", "config", "save", "output", "name", "train_set", "folders", "take", "tile", "device", "overwrite")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("datasets", metavar="DATASET", nargs="+", help="a folder or an archive of pairs, in any layout")
    add_weights_and_config(parser)
    parser.add_argument("--save", metavar="DIR", help="write the outputs there, in a folder for each data set")
    parser.add_argument("-o", "--output", metavar="RESULT", help="write a result file, which `derain table` takes")
    parser.add_argument("--name", help="what tables call the method")
    parser.add_argument("--train-set", metavar="NAME", help="what it was trained on, for tables")
    scoring_options.add_folders(parser)
    parser.add_argument("--take", type=int, metavar="N", help="score only N images of each set, evenly spaced")
    parser.add_argument(
        "--tile", type=int, metavar="SIDE", help="the side of a tile, for images too large to run whole"
    )
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    parser.add_argument("--overwrite", action="store_true", help="replace a result file or outputs that exist")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _table(found: dict[str, Any]) -> str:
    """The model's facts, then a column for each test set."""
    sets = found["test_sets"].values()
    facts = {
        "method": found["method"],
        "parameters": f"{found['parameters']:,}",
        "macs": "unknown" if found["macs"] is None else f"{found['macs'] / 1e9:,.2f} G at 512x512",
        "latency": "unknown" if found["latency_ms"] is None else f"{found['latency_ms']:g} ms at 512x512",
        "device": found["device"],
    }
    rows = {
        "": list(found["test_sets"]),
        "n": [f"{each['n']} of {each['size']}" if each["n"] < each["size"] else str(each["n"]) for each in sets],
    }
    for metric in next(iter(sets)):
        if metric not in ("n", "size"):
            rows[metric] = [f"{each[metric]:.4f}" for each in sets]
    width = max(len(cell) for cells in rows.values() for cell in cells)
    lines = [f"{key:<19} {'  '.join(cell.rjust(width) for cell in cells)}" for key, cells in rows.items()]
    return "\n".join([*(f"{key:<19} {value}" for key, value in facts.items()), "", *lines])


def run(arguments: Namespace) -> None:
    tuning.share_cores()
    tuning.reuse_memory()
    from derain_benchmarks.text import as_json
    from derain_pipeline.model_evaluation import evaluate

    with contextlib.redirect_stdout(sys.stderr):  # A user's model may print.
        found = evaluate(arguments.model, *arguments.datasets, **{name: getattr(arguments, name) for name in OPTIONS})
    print(as_json(found) if arguments.json else _table(found))
