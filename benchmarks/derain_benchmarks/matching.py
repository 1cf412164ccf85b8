"""Finding the target of each file in a folder of outputs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from derain_benchmarks.data import layouts, reading, trees
from derain_benchmarks.data.samples import Picture, Sample


def _untagged(outputs: Sequence[Picture], targets: Iterable[str]) -> Sequence[Picture]:
    """Without the words that a tool put before or after every name, as in `001_derained` or `out-001`."""
    known = {layouts.parts(file)[-1] for file in targets}
    stems = [layouts.parts(output.file)[-1] for output in outputs]
    if not stems or known.intersection(stems):
        return outputs
    cuts = [found.start() for found in re.finditer(r"[-_. ]", stems[0])]
    for before, after in [("", stems[0][at:]) for at in reversed(cuts)] + [(stems[0][: at + 1], "") for at in cuts]:
        bare = [stem.removeprefix(before).removesuffix(after) for stem in stems]
        on_all = all(before + short + after == stem for short, stem in zip(bare, stems, strict=True))
        if on_all and re.match(r"[-_. ]?[a-z]", before + after) and known.intersection(bare):
            files = (PurePosixPath(output.file) for output in outputs)
            return [
                replace(output, file=str(file.parent / f"{short}{file.suffix}"))
                for output, file, short in zip(outputs, files, bare, strict=True)
            ]
    return outputs


def _names(sample: Sample) -> tuple[str, ...]:
    return f"{sample.name}.", sample.rainy.file, (sample.clean or sample.rainy).file


def match_outputs(outputs: Sequence[Picture], samples: Sequence[Sample], where: Path) -> list[Picture]:
    """The output of each sample. It is named after the rainy or the clean file, with as many folders as it takes."""
    aliases: dict[layouts.Key, set[int]] = {}
    for index, sample in enumerate(samples):
        for file in _names(sample):
            for key in (layouts.parts(file), _without_roles(file)):
                for start in range(len(key)):
                    aliases.setdefault(key[start:], set()).add(index)
    found: dict[int, Picture] = {}
    faults, strays = [], []
    for output in _untagged(outputs, (file for sample in samples for file in _names(sample))):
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
            made = list(_untagged(made, (target.file for target in targets)))
            pairing = layouts.best_pairing(_as_role(made, "rainy") + _as_role(targets, "clean"))
            layouts.refuse([fault.replace("has no match", "has no output") for fault in pairing.faults], outputs)
            layouts.refuse([f"{file} has no counterpart" for file in pairing.strays if not _is_copy(file)], outputs)
            layouts.name_strays(pairing.strays, outputs)
            return [(sample.rainy, sample.clean) for sample in pairing.samples if sample.clean]
    matched = match_outputs(made, data.samples, outputs)
    return [(output, sample.clean) for output, sample in zip(matched, data.samples, strict=True) if sample.clean]
