"""Compare methods' outputs image by image, with a paired t-test and a figure of enlarged crops."""

from argparse import ArgumentParser, Namespace
from typing import Any

from derain_pipeline import scoring_options, tuning


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="one method's outputs: a folder, an archive or a file")
    parser.add_argument("others", metavar="B", nargs="+", help="those of each method to compare it with")
    parser.add_argument("clean", metavar="CLEAN", help="the targets, or a data set")
    parser.add_argument("--names", nargs="+", metavar="NAME", help="what to call the methods")
    parser.add_argument("--figure", metavar="FILE", help="draw the pictures side by side, as .png or .pdf")
    parser.add_argument(
        "--image", action="append", default=[], metavar="NAME", help="the image to draw; repeat it for more rows"
    )
    parser.add_argument(
        "--crop", nargs=4, type=int, metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"), help="the box to enlarge, in pixels"
    )
    parser.add_argument("--rainy", metavar="FOLDER", help="the inputs to draw, if CLEAN holds only targets")
    scoring_options.add_protocol(parser)


def _table(first: str, second: str, found: dict[str, Any]) -> str:
    """A row for each metric, then the images that differ most in the headline metric."""

    def number(value: float | None, sign: str = "") -> str:
        return "unknown" if value is None else f"{value:{sign}.4f}"

    rows = [["metric", "A", "B", "A minus B", "95% interval", "p", "wins", "losses"]]
    for metric, row in found.items():
        if isinstance(row, dict) and "wins" in row and metric != "others":
            interval = " to ".join(number(end, "+") for end in row["interval"] or [None])
            p = "unknown" if row["p"] is None else f"{row['p']:.2g}"
            means = number(row["a"]), number(row["b"]), number(row["difference"], "+")
            rows.append([metric, *means, interval, p, str(row["wins"]), str(row["losses"])])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    for kind in ("gains", "losses"):
        images = [f"{item['file']} ({item['difference']:+.2f} dB)" for item in found["psnr_y"][f"largest_{kind}"]]
        lines.append(f"A's largest {kind} in psnr_y: {', '.join(images) or 'none'}")
    return "\n".join([f"A is {first}, and B is {second}.", *lines])


def run(arguments: Namespace) -> None:
    from derain_benchmarks.comparison import compare
    from derain_pipeline.printing import answer

    tuning.reuse_memory()
    found = compare(
        arguments.first,
        *arguments.others,
        arguments.clean,
        names=arguments.names,
        figure=arguments.figure,
        images=arguments.image,
        crop=arguments.crop,
        rainy=arguments.rainy,
        **scoring_options.protocol(arguments),
    )
    if arguments.json:
        answer(found, json=True)
        return
    answer(
        {key: found[key] for key in ("n", "backgrounds", "crop_border", "common_region") if key in found}, json=False
    )
    for name, metrics in [(found["b"], found), *found.get("others", {}).items()]:
        print(f"\n{_table(found['a'], name, metrics)}")
    for row in found.get("figure", ()):
        print(f"\n{arguments.figure} shows {row['file']}, with --crop {' '.join(map(str, row['crop']))}")
