"""Finding each sample's output by its name."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product, takewhile
from pathlib import Path

from derain_benchmarks.data import layouts
from derain_benchmarks.data.entries import RULES, Names, entry, original_of, parts, role_of
from derain_benchmarks.data.samples import Picture, Sample

SEPARATOR = re.compile(r"[-_. ]")
NAME_THEM = "Name each output after its rainy or its clean file"


@dataclass(frozen=True)
class Naming:
    """One way to read the outputs' names: an output and its sample share a key."""

    outputs: Sequence[Hashable]
    samples: Sequence[set[Hashable]]
    many: bool = False  # Several outputs may share a target.


def _paths(sample: Sample) -> list[Names]:
    return [parts(file) for file in (f"{sample.name}.", sample.rainy.file, (sample.clean or sample.rainy).file)]


def _common_start(names: Sequence[str]) -> str:
    return "".join(letters[0] for letters in takewhile(lambda at: len(set(at)) == 1, zip(*names, strict=False)))


def _untagged(stems: Sequence[str]) -> Iterator[list[str]]:
    """The names as they are, then without words that a tool put on all of them, as in `out-1` or `1_300000`."""
    start = _common_start(stems)
    end = _common_start([stem[::-1] for stem in stems])[::-1]
    befores = ["", *(start[: cut.end()] for cut in SEPARATOR.finditer(start))]
    afters = ["", *reversed([end[cut.start() :] for cut in re.finditer(rf"{SEPARATOR.pattern}|x\d", end)])]
    # Rain1400's `_7` is no tag: it says that the outputs are of that set.
    afters = [a for a in afters if not any(re.fullmatch(rule.variants, f"x{a}") for rule in layouts.LAYOUTS)]
    for before, after in product(befores, afters):
        if all(len(stem) > len(before) + len(after) for stem in stems):
            yield [stem[len(before) : len(stem) - len(after)] for stem in stems]


def _namings(stems: Sequence[str], samples: Sequence[Sample], targets_alone: bool) -> Iterator[Naming]:
    """From the plainest to the least plain. Only a target with no rainy file beside it may have several outputs."""
    paths = [_paths(sample) for sample in samples]
    names: list[set[Hashable]] = [{path[-1] for path in aliases} for aliases in paths]
    choices = list(_untagged(stems))
    yield from (Naming(bare, names) for bare in choices)
    for bare, layout in product(choices, layouts.LAYOUTS):
        if not layout.extends and (targets_alone or not layout.many):
            made, clean = layout.keys(bare, [aliases[-1][-1] for aliases in paths])
            many = layout.many
            if layout.variants:
                many = all(re.fullmatch(layout.variants, s) for s in bare) and any(s.endswith("_1") for s in bare)
            yield Naming(made, [{key} if key else set() for key in clean], many)


class _Places:
    """Telling samples of one name apart by their folders."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.own = [entry(sample.rainy).folders for sample in samples]
        self.inside: dict[str, set[int]] = defaultdict(set)
        for index, sample in enumerate(samples):
            for folder in {folder for path in _paths(sample) for folder in path[:-1]}:
                self.inside[folder].add(index)

    def narrow(self, indices: set[int], file: str) -> set[int]:
        """Those samples that lie in every folder of `file` that any sample has."""
        known = [folder for folder in parts(file)[:-1] if folder in self.inside]
        for folder in known:
            within = indices & self.inside[folder]
            indices = within if within or not role_of(folder) else indices
        telling = tuple(folder for folder in known if not role_of(folder))
        return {index for index in indices if self.own[index] == telling} or indices


def _assign(
    outputs: Sequence[Picture], samples: Sequence[Sample], naming: Naming, places: _Places
) -> tuple[list[tuple[int, Picture]], list[str], int]:
    """Each output with its sample's index, the faults, and how many outputs have a name that some sample has."""
    by_key: dict[Hashable, set[int]] = defaultdict(set)
    for index, keys in enumerate(naming.samples):
        for key in keys:
            by_key[key].add(index)
    first: dict[Hashable, Picture] = {}
    found, faults, doubted = [], [], set()
    for output, key in zip(outputs, naming.outputs, strict=True):
        indices = sorted(places.narrow(by_key.get(key, set()), output.file))
        if not indices:
            faults.append(f"{output.file} has no target")
        elif len(indices) > 1:
            faults.append(f"{output.file} could belong to {' or '.join(samples[i].name for i in indices[:2])}")
            doubted.update(indices)
        elif (earlier := first.setdefault((indices[0], naming.many and parts(output.file)[-1]), output)) is not output:
            faults.append(f"{earlier.file} and {output.file} have the same target")
        else:
            found.append((indices[0], output))
    served = {index for index, _ in found} | doubted
    faults += [f"no output for {sample.rainy.file}" for index, sample in enumerate(samples) if index not in served]
    return sorted(found, key=lambda item: item[0]), faults, sum(key in by_key for key in naming.outputs)


def _match(
    outputs: Sequence[Picture], samples: Sequence[Sample], where: Path, *, targets_alone: bool, advice: str = ""
) -> list[tuple[int, Picture]]:
    """The first naming under which every sample and every output is accounted for."""
    names = {path[-1] for sample in samples for path in _paths(sample)}

    def is_extra(output: Picture) -> bool:
        stem = parts(output.file)[-1]
        return stem not in names and bool(original_of(stem) or re.fullmatch(RULES["files"]["companion"], stem))

    places, extras = _Places(samples), [output.file for output in outputs if is_extra(output)]
    attempts = [([output for output in outputs if not is_extra(output)], extras)] if extras else []
    closest, best = ["holds no outputs"], (-1, 0)
    for kept, strays in [*attempts, (list(outputs), [])]:
        if not kept:
            continue
        for naming in _namings([parts(output.file)[-1] for output in kept], samples, targets_alone):
            found, faults, known = _assign(kept, samples, naming, places)
            if not faults:
                layouts.name_strays(strays, where, "not an output")
                return found
            if (known + len(strays), -len(faults)) > best:
                closest, best = faults, (known + len(strays), -len(faults))
    if not any("could belong" in fault for fault in closest):
        advice = "" if best[0] else NAME_THEM
    raise layouts.refusal(closest, where, advice)


def match_outputs(
    outputs: Sequence[Picture], samples: Sequence[Sample], where: Path, advice: str = ""
) -> list[Picture]:
    """The output of each sample, in the samples' order.

    An output has the name or the number of its rainy or its clean file, with as many folders as it takes.
    Second copies and files such as `X_LQ.png` are named and left out.

    Args:
        outputs: The pictures to match.
        samples: Each needs exactly one output.
        where: The outputs' folder, for messages.
        advice: What to add to the refusal when an output fits several samples.
    """
    return [output for _, output in _match(outputs, samples, where, targets_alone=False, advice=advice)]


def match_to_targets(
    outputs: Sequence[Picture], targets: Sequence[Sample], where: Path, advice: str = ""
) -> list[tuple[Picture, Picture]]:
    """Each output and its target, where the targets have no rainy files. The arguments are as in `match_outputs`.

    Outputs share a target only if they are named like the rainy files of a known set, as `1_1` and `1_14` are.
    """
    names = {parts(picture.file)[-1] for picture in outputs}
    stems = [parts(target.rainy.file)[-1] for target in targets]
    originals = set(stems)
    copies = {i for i, stem in enumerate(stems) if original_of(stem) in originals and stem not in names}
    kept = [target for index, target in enumerate(targets) if index not in copies]
    found = _match(outputs, kept, where, targets_alone=True, advice=advice)
    layouts.name_strays([targets[index].rainy.file for index in sorted(copies)], where, "a second copy of a target")
    return [(output, kept[index].rainy) for index, output in found]
