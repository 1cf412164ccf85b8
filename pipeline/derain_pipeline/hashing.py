"""Hashes of settings, files and code. The code of a module is its file and all that it imports, found by reading."""

import ast
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from pydantic_core import to_json

import derain_benchmarks
import derain_common
import derain_models
import derain_pipeline
from derain_common.files import sha256_of

PACKAGES = {
    package.__name__: Path(str(package.__file__)).parent
    for package in (derain_benchmarks, derain_common, derain_models, derain_pipeline)
}


def of(*values: object) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(to_json(values)).hexdigest()[:16]


def of_files(files: Iterable[Path]) -> str:
    """A hash of some files' contents, wherever they lie."""
    return of(sorted(map(sha256_of, files)))


def _files_of(folder: Path, module: str) -> Iterator[Path]:
    """The files that importing `module` from `folder` runs."""
    for part in filter(None, module.split(".")):
        folder /= part
        yield from (file for file in (folder / "__init__.py", folder.with_suffix(".py")) if file.is_file())


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Each module that `source` may import, with the number of dots before it."""
    found = []
    try:
        nodes = list(ast.parse(source).body)
    except (SyntaxError, ValueError):  # Importing the file will say so.
        return []
    for node in nodes:  # Only statements can hold an import, and skipping the expressions saves most of the time.
        if isinstance(node, ast.Import):
            found += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            found += [(node.level, f"{node.module or ''}.{alias.name}") for alias in node.names]
        else:
            for part in ("body", "orelse", "finalbody", "handlers", "cases"):
                nodes += getattr(node, part, [])
    return found


def _imported(files: Iterable[Path], roots: Iterable[Path], packages: Mapping[str, Path] = {}) -> set[Path]:
    """`files` and all that they import from the folders `roots` and from `packages`."""
    found, waiting = set(), list(files)
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        found.add(file)
        for dots, module in _imports(file.read_bytes()):
            package, _, rest = module.partition(".")
            if dots:
                waiting += _files_of(file.parent.joinpath(*[".."] * (dots - 1)).resolve(), module)
            elif package in packages:
                waiting += _files_of(packages[package], rest)
            else:
                waiting += [each for root in roots for each in _files_of(root, module)]
    return found


def code_files(*modules: str) -> set[Path]:
    """The files behind some of our modules, with the tables and templates that lie beside them."""
    named = [module.partition(".") for module in modules]
    files = _imported([file for package, _, rest in named for file in _files_of(PACKAGES[package], rest)], [], PACKAGES)
    return files | {table for file in files for kind in (".toml", ".csv") if (table := file.with_suffix(kind)).exists()}


def of_code(*modules: str) -> str:
    """A hash of some of our modules, and of all ours that they import."""
    return of_files(code_files(*modules))


def of_own_code(architecture: str | None) -> str | None:
    """For `FILE.py:NAME`, a hash of that file and of the modules that it imports from its folder or the current one."""
    file = Path((architecture or "").rpartition(":")[0]).expanduser().resolve()
    return of_files(_imported([file], [file.parent, Path.cwd()])) if file.is_file() else None
