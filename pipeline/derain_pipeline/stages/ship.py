"""Store a run's first seed in float16, as the package ships it."""

from derain_models import weights
from derain_pipeline import networks, workspace
from derain_pipeline.params import Params


def run(settings: Params, name: str) -> None:
    entry = settings.trained[settings.ship[name]]
    network = weights.load(workspace.weights_file(settings.ship[name], entry.seeds[0]))
    path = workspace.SHIPPED / f"{name}.safetensors"
    weights.save(network, path, architecture=networks.architecture_of(entry), half=True)


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.ship)
