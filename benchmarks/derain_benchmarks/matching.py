"""Finding the target of each file in a folder of outputs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from derain_benchmarks.data import layouts, reading, trees
from derain_benchmarks.data.samples import Picture, Sample


def match_outputs(outputs: Sequence[Picture], samples: Sequence[Sample], where: Path) -> list[Picture]:
    """The output of each sample. It is named after the rainy or the clean file, with as many folders as it takes."""
    aliases: dict[layouts.Key, set[int]] = {}
    for index, sample in enumerate(samples):
        for file in (f"{sample.name}.", sample.rainy.file, (sample.clean or sample.rainy).file):
            for key in (layouts.parts(file), _without_roles(file)):
                for start in range(len(key)):
                    aliases.setdefault(key[start:], set()).add(index)
    found: dict[int, Picture] = {}
    faults, strays = [], []
    for output in outputs:
        key = layouts.parts(output.file)
        indices = next((aliases[key[start:]] for start in range(len(key)) if key[start:] in aliases), set())
        if len(indices) > 1:
            faults.append(f"{output.file} could belong to {' or '.join(samples[i].name for i in sorted(indices)[:2])}")
        elif indices and (earlier := found.setdefault(min(indices), output)) is not output:
            faults.append(f"{earlier.file} and {output.file} have the same target")
        elif not indices and _is_copy(output.file):
            strays.append(output.file)
        elif not indices:
            faults.append(f"{output.file} has no target")
    faults += [f"no output for {sample.rainy.file}" for index, sample in enumerate(samples) if index not in found]
    layouts.refuse(faults, where)
    layouts.name_strays(strays, where)
    return [found[index] for index in range(len(samples))]


def _without_roles(file: str) -> layouts.Key:
    *folders, stem = layouts.parts(file)
    return (*(folder for folder in folders if folder not in layouts.ROLES), stem)


def _is_copy(file: str) -> bool:
    return bool(layouts.SECOND_COPY.fullmatch(layouts.parts(file)[-1]))


def _as_role(pictures: Sequence[Picture], role: str) -> list[layouts.Entry]:
    """Entries of one role, without the folders that enclose them all."""
    entries = [layouts.entry(picture) for picture in pictures]
    shared = 0
    while all(len(e.folders) > shared and e.folders[shared] == entries[0].folders[shared] for e in entries):
        shared += 1
    return [replace(entry, role=role, folders=entry.folders[shared:]) for entry in entries]


def outputs_and_targets(outputs: Path, clean: Path) -> list[tuple[Picture, Picture]]:
    """Pair two files, two folders, or a folder and a data set. Of a set with both splits, the test split counts."""
    made = trees.pictures(outputs)
    if clean.suffix == ".parquet" or any(clean.rglob("*.parquet")):
        data = reading.read(clean)
    else:
        targets = trees.pictures(clean)
        if len(made) == len(targets) == 1 and outputs.is_file() and clean.is_file():
            return [(made[0], targets[0])]
        tested = [target for target in targets if reading.split_of(target.file) == "test"]
        if tested and not any(reading.split_of(output.file) == "train" for output in made):
            targets = tested
        data = reading.arrange(targets, clean)
        if not data.paired:
            pairing = layouts.best_pairing(_as_role(made, "rainy") + _as_role(targets, "clean"))
            layouts.refuse([fault.replace("has no match", "has no output") for fault in pairing.faults], outputs)
            layouts.refuse([f"{file} has no counterpart" for file in pairing.strays if not _is_copy(file)], outputs)
            layouts.name_strays(pairing.strays, outputs)
            return [(sample.rainy, sample.clean) for sample in pairing.samples if sample.clean]
    matched = match_outputs(made, data.samples, outputs)
    return [(output, sample.clean) for output, sample in zip(matched, data.samples, strict=True) if sample.clean]
