"""Find a test set's backgrounds and rain layers in a training set."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("train", metavar="TRAIN")
    parser.add_argument("test", metavar="TEST")
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> None:
    from derain_benchmarks.leaks.audit import audit
    from derain_benchmarks.text import as_json

    found = audit(arguments.train, arguments.test)
    if arguments.json:
        print(as_json(found))
        return
    for kind, links in found.items():
        trained, tested = ({link[side] for link in links} for side in (0, 1))
        print(f"{kind.replace('_', ' ')}: {len(tested)} test files in {len(trained)} training files")
        for train, test in links:
            print(f"  {train}  {test}")
