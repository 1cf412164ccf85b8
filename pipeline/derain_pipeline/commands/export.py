"""Write a model as ONNX with free height and width, and check it in ONNX Runtime."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--model", default="swift", help="swift (the default), pmg, demo, or a weights file")
    parser.add_argument("--overwrite", action="store_true")


def run(arguments: Namespace) -> None:
    from derain_models.exporting import export

    worst = export(arguments.output, model=arguments.model, overwrite=arguments.overwrite)
    print(f"{arguments.output}: ONNX Runtime agrees with torch to {worst:.1e}")
