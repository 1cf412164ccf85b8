"""Measure speed, each figure beside its baseline, and write it into reports/speed."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", metavar="GROUP", help="such as train_pmg, inference or score")
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument("--output", default="reports/speed", metavar="DIR")
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> None:
    from derain_pipeline.speed.running import bench

    speeds = bench(arguments.only, device=arguments.device, output=arguments.output)
    print(speeds.model_dump_json() if arguments.json else speeds.table().markdown())
