"""Report a data set's layout, count, sizes, duplicates, release and the rainy input's scores."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="a folder, an archive or parquet files")
    parser.add_argument("--split", choices=["train", "test"])
    parser.add_argument("--rainy-half", choices=["left", "right"], help="of side-by-side pairs; found by default")
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> None:
    from derain_benchmarks.inspection import inspect
    from derain_pipeline.printing import answer

    facts = inspect(arguments.dataset, split=arguments.split, rainy_half=arguments.rainy_half)
    if not arguments.json:
        facts |= {f"{split} split": found for split, found in facts.pop("splits").items()}
    answer(facts, json=arguments.json)
