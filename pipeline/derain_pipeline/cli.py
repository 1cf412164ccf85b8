"""The `derain` command. Each verb imports its heavy libraries inside `run`, so that `--help` is instant."""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence

from derain_pipeline import commands, tuning
from derain_pipeline.refusals import one_line_errors


def main(argv: Sequence[str] | None = None) -> None:
    if argv is None:
        tuning.start_and_end_quickly()
    parser = argparse.ArgumentParser(prog="derain", description="Derain photos, and benchmark deraining methods.")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}")
        verb = verbs.add_parser(module.name, help=command.__doc__, description=command.__doc__)
        command.configure(verb)
        verb.set_defaults(command=command)
    arguments = parser.parse_args(argv)
    with one_line_errors():
        if status := arguments.command.run(arguments):
            sys.exit(status)
