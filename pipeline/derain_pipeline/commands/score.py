"""Score outputs against clean images or a data set, under every protocol in use; or without them, by NIQE."""

import sys
from argparse import ArgumentParser, Namespace

from derain_pipeline import scoring_options, tuning


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("outputs", metavar="OUTPUTS", help="a file, a folder or an archive")
    parser.add_argument("clean", metavar="CLEAN", nargs="?", help="the same, or a data set; without it, NIQE is given")
    parser.add_argument("--csv", metavar="FILE", help="write each image's scores there")
    scoring_options.add_protocol(parser)


def run(arguments: Namespace) -> None:
    from derain_benchmarks.scoring import score
    from derain_pipeline.printing import answer

    tuning.reuse_memory()
    found = score(arguments.outputs, arguments.clean, csv=arguments.csv, **scoring_options.protocol(arguments))
    if not arguments.json:
        found = found.pop("test_sets", {}) | found
    answer(found, json=arguments.json)
    if arguments.clean is None:
        from derain_benchmarks.niqe import CAVEAT

        print(CAVEAT, file=sys.stderr)
