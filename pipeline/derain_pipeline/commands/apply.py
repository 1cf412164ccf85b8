"""Derain a photo, a folder tree or a video."""

import sys
from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT")
    parser.add_argument("-o", "--output", required=True, help="a file, whose suffix chooses the format, or a folder")
    parser.add_argument("--model", default="swift", help="swift (the default), pmg, demo, or a weights file")
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument("--compare", action="store_true", help="also write before and after, side by side")
    parser.add_argument(
        "--maps", action="store_true", help="also write the rain layer and, for demo, transmission and airlight"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")


def run(arguments: Namespace) -> int:
    from derain_models.applying import SomeFailedError, apply

    options = {name: getattr(arguments, name) for name in ("model", "device", "compare", "maps", "overwrite")}
    try:
        apply(arguments.input, arguments.output, **options)
    except SomeFailedError as error:
        print(*(f"derain: {fault}" for fault in error.faults), sep="\n", file=sys.stderr)
        return 1
    return 0
