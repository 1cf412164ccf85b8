"""Pairing files by name, under the rules in `layouts.toml`. Position never pairs anything."""

import logging
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derain_benchmarks.data.samples import Picture, Sample
from derain_benchmarks.errors import DataError

RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
ROLES = dict.fromkeys(RULES["rainy_folders"], "rainy") | dict.fromkeys(RULES["clean_folders"], "clean")
SECOND_COPY = re.compile(r".*(\(\d+\)|[ _-]copy( \d+)?)")

Key = tuple[str, ...]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    name: str
    rainy: str
    clean: str
    flat: bool = False


LAYOUTS = [Layout(**rule) for rule in RULES["layouts"]]


@dataclass(frozen=True, slots=True)
class Entry:
    """A file, as the rules see it."""

    picture: Picture
    role: str | None  # "rainy" or "clean", where its folder says so
    folders: Key  # other than those that gave the role
    stem: str


@dataclass
class Pairing:
    layout: str
    samples: list[Sample] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)  # files that are no part of any pair
    faults: list[str] = field(default_factory=list)  # files that should be, but cannot


def parts(file: str) -> Key:
    """Folders and stem, spelt the same on every file system."""
    return tuple(unicodedata.normalize("NFC", without_suffix(file)).lower().split("/"))


def without_suffix(file: str) -> str:
    return re.sub(r"\.[^./]*$", "", file)


def entry(picture: Picture) -> Entry:
    """The innermost role folder gives the role, so an enclosing `data/` or `rain/` does no harm."""
    *folders, stem = parts(picture.file)
    role = next((ROLES[folder] for folder in reversed(folders) if folder in ROLES), None)
    return Entry(picture, role, tuple(folder for folder in folders if folder not in ROLES), stem)


def best_pairing(entries: Sequence[Entry]) -> Pairing:
    return max((_pair(entries, layout) for layout in LAYOUTS), key=lambda pairing: len(pairing.samples))


def _role_and_key(item: Entry, layout: Layout, trust_folders: bool) -> tuple[str, Key] | None:
    by_name = ("rainy", "clean") if layout.flat else ()
    for role in (item.role,) if item.role and trust_folders else by_name:
        if match := re.fullmatch(getattr(layout, role), item.stem):
            return role, (*item.folders, match[1])
    return None


def _pair(entries: Sequence[Entry], layout: Layout) -> Pairing:
    pairing = Pairing(layout.name)
    trust_folders = not layout.flat or {"rainy", "clean"} <= {item.role for item in entries}
    files: dict[str, dict[Key, list[Entry]]] = {"rainy": {}, "clean": {}}
    for item in entries:
        if found := _role_and_key(item, layout, trust_folders):
            files[found[0]].setdefault(found[1], []).append(item)
        else:
            pairing.strays.append(item.picture.file)
    paired_folders = {key[:-1] for key in files["rainy"].keys() & files["clean"].keys()}
    for role, other in (("rainy", "clean"), ("clean", "rainy")):
        for key, items in files[role].items():
            if key in files[other]:
                continue
            for item in items:
                if SECOND_COPY.fullmatch(item.stem) or (not item.role and key[:-1] not in paired_folders):
                    pairing.strays.append(item.picture.file)
                else:
                    pairing.faults.append(f"{item.picture.file} has no {'target' if role == 'rainy' else 'match'}")
    for key, items in files["rainy"].items():
        if targets := files["clean"].get(key):
            pairing.faults += namesakes(target.picture for target in targets if len(targets) > 1)
            pairing.samples += [
                Sample(without_suffix(item.picture.file), item.picture, targets[0].picture) for item in items
            ]
    pairing.faults += namesakes(sample.rainy for sample in pairing.samples)
    return pairing


def namesakes(pictures: Iterable[Picture]) -> list[str]:
    """Faults for files such as `1.png` and `1.jpg`, of which either might be meant."""
    first: dict[Key, Picture] = {}
    return [
        f"{earlier.file} and {picture.file} have the same name"
        for picture in pictures
        if (earlier := first.setdefault(parts(picture.file), picture)) is not picture
    ]


def listed(items: Sequence[str]) -> str:
    """The first few of a list, for a message."""
    return "; ".join(items[:5]) + (f"; and {len(items) - 5} more" if len(items) > 5 else "")


def name_strays(strays: Sequence[str], where: object) -> None:
    if strays:
        log.warning("%s: not part of any pair, so left out: %s", where, listed(strays))


def refuse(faults: Sequence[str], where: object) -> None:
    if faults:
        raise DataError(f"{where}: {listed(faults)}")
