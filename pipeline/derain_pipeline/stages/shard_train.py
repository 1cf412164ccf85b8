"""Cut a training mix, without what leaks, into shards."""

import json

from derain_benchmarks import results
from derain_benchmarks.data import members, mixes, shards
from derain_benchmarks.leaks.findings import Findings
from derain_pipeline import workspace
from derain_pipeline.params import Params


def run(settings: Params, name: str) -> None:
    recipe, folder = settings.mixes[name], workspace.TRAIN_SHARDS / name
    findings = results.read(Findings, workspace.AUDIT)
    cut = mixes.cut(recipe, workspace.sources(settings, recipe.sources), findings)
    splits = {
        split: shards.write(folder, split, samples, lanes=1 if split == "validation" else shards.LANES)
        for split, samples in cut.splits.items()
    }
    results.write(shards.Manifest(splits=splits, parts=cut.parts, synthetic=recipe.synthetic), folder / shards.MANIFEST)
    kept = [(sample, split, "") for split, samples in cut.splits.items() for sample in samples]
    dropped = [(sample, "dropped", reason) for sample, reason in cut.dropped]
    members.write(workspace.MANIFESTS / "train" / f"{name}.csv", kept + dropped)
    # Apart from the shards, so that adding a test set which nothing leaks into retrains nothing.
    seen = findings.seen(cut.splits["train"] + cut.splits["validation"], cut.splits["photos"])
    workspace.SEEN.mkdir(parents=True, exist_ok=True)
    (workspace.SEEN / f"{name}.json").write_text(json.dumps(seen))
    counts = ", ".join(f"{len(samples)} {split}" for split, samples in cut.splits.items())
    print(f"{name}: {counts}, {len(dropped)} dropped")


if __name__ == "__main__":
    workspace.stage(run, lambda settings: settings.mixes)
