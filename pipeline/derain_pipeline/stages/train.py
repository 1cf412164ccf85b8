"""Train every seed of one run."""

from derain_models import weights
from derain_models.architectures.demo import Demo
from derain_pipeline import networks, workspace
from derain_pipeline.params import ContinuedRun, Params
from derain_pipeline.training import fitting, processes


def run(settings: Params, name: str) -> None:
    entry = settings.trained[name]
    with processes.joined(settings.machine, "derain_pipeline.stages.train") as device:
        for seed in entry.seeds:
            start = workspace.weights_file(entry.start_from, seed) if isinstance(entry, ContinuedRun) else None
            network = networks.finished(entry, start) if start else networks.fresh(entry, seed)
            if name in settings.airlight_runs and isinstance(network, Demo):
                folder = workspace.AIRLIGHT / entry.train_set
                network.adopt(
                    *(weights.load_trainable(folder / f"{part}.safetensors") for part in ("locator", "airlight"))
                )
            fitting.train(
                settings,
                network,
                workspace.weights_file(name, seed),
                name=name,
                architecture=networks.architecture_of(entry),
                mix=entry.train_set,
                recipe=entry.recipe,
                seed=seed,
                device=device,
            )
        fitting.forget_checkpoints(name)


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.trained)
