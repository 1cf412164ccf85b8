"""Score outputs against clean images or a data set, under every protocol in use."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("outputs", metavar="OUTPUTS", help="a file, a folder or an archive")
    parser.add_argument("clean", metavar="CLEAN", help="the same, or a data set in any layout")
    parser.add_argument("--lpips", action="store_true", help="add LPIPS; its backbone is downloaded once (553 MB)")
    parser.add_argument("--device", default="cpu", help="cpu (the default) or cuda")
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> None:
    from derain_benchmarks.scoring import score
    from derain_pipeline.printing import answer

    answer(
        score(arguments.outputs, arguments.clean, lpips=arguments.lpips, device=arguments.device), json=arguments.json
    )
