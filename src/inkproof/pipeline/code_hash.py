"""Hash the code that a function can reach: its syntax, and that of every function, class and constant that it names.

Comments, docstrings, formatting and type hints on functions do not count, nor does the rest of a module that it uses.
"""

import ast
import importlib.util
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from inkproof.files import digest, file_digest

# These cannot change what a stage writes. Settings count by their resolved values instead.
_PLUMBING = ("allocator", "errors", "git", "process", "registry", "settings", "pipeline.fingerprint", "pipeline.table")
_IGNORED = tuple(f"inkproof.{name}." for name in _PLUMBING)
_DATA_SUFFIXES = (".json", ".html", ".safetensors")  # a module's data files bear its name
_WHOLE, _ON_IMPORT = "*", ""  # in place of a name: all of a module, and its statements that define nothing

Name = tuple[str, str]  # a module, and a name in it


class _Module(NamedTuple):
    path: Path
    definitions: dict[str, list[ast.stmt]]
    imports: dict[str, list[str]]  # the dotted paths that a local name stands for, imports inside functions included


@cache
def code_hash(*roots: Name) -> str:
    """Return a hash of the roots and of all that they use, within inkproof and the roots' own packages."""
    packages = {"inkproof", *(module.partition(".")[0] for module, _ in roots)}
    found: dict[str, list[str]] = {}
    pending = [f"{module}.{name}" for module, name in roots]
    while pending:
        dotted = pending.pop()
        if dotted.partition(".")[0] in packages and not f"{dotted}.".startswith(_IGNORED):
            module, name = _split(dotted)
            for each in (name, _ON_IMPORT):
                if (key := f"{module}:{each}") not in found:
                    found[key], uses = _examine(module, each)
                    pending += uses
    return digest({key: syntax for key, syntax in found.items() if syntax})


@cache
def _examine(name_of_module: str, name: str) -> tuple[list[str], list[str]]:
    """Return the syntax that defines a name, and the dotted paths of all that it refers to."""
    module = _parsed(name_of_module)
    if name == _WHOLE:
        return [], [f"{name_of_module}.{each}" for each in module.definitions if each]
    statements = module.definitions.get(name, [])
    syntax, uses = [ast.dump(each) for each in statements], list(module.imports.get(name, []))
    for first, *attributes in (reference for each in statements for reference in _references(each)):
        if first == "__file__":
            syntax += [file_digest(path) for path in map(module.path.with_suffix, _DATA_SUFFIXES) if path.exists()]
        if first in module.definitions:
            uses.append(f"{name_of_module}.{first}")
        uses += [".".join([target, *attributes]) for target in module.imports.get(first, [])]
    return syntax, uses


def _references(node: ast.AST) -> Iterator[list[str]]:
    """Yield each name that the syntax mentions with the attributes that follow it, as in `paths.raw`."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes, node = [node.attr, *attributes], node.value
    if isinstance(node, ast.Name):
        yield [node.id, *attributes]
    for child in ast.iter_child_nodes(node):
        yield from _references(child)


def _split(dotted: str) -> Name:
    """Divide a dotted path into the longest part that is a module, and the name that follows."""
    parts = dotted.split(".")
    length = next(n for n in range(len(parts), 0, -1) if _file_of(".".join(parts[:n])))
    return ".".join(parts[:length]), parts[length] if length < len(parts) else _WHOLE


@cache
def _file_of(module: str) -> Path | None:
    package, *inner = module.split(".")
    top = Path(sys.modules[package].__file__ or "")
    stem = top.parent.joinpath(*inner) if inner else top.with_suffix("")
    return next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None)


@cache
def _parsed(name: str) -> _Module:
    path = _file_of(name)
    assert path
    tree, module = ast.parse(path.read_bytes()), _Module(path, defaultdict(list), defaultdict(list))
    for node in ast.walk(tree):
        _strip(node)
        if isinstance(node, ast.ImportFrom):
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                module.imports[alias.asname or alias.name].append(f"{source}.{alias.name}")
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                module.imports[alias.asname or top].append(alias.name if alias.asname else top)
    for statement in tree.body:
        for defined in _defined_by(statement):
            module.definitions[defined].append(statement)
    return module


def _defined_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=targets):
            return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.AugAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Import() | ast.ImportFrom() | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return []
    return [_ON_IMPORT]


def _strip(node: ast.AST) -> None:
    """Remove a node's docstring or type hint."""
    if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
        del node.body[0]
    if isinstance(node, ast.FunctionDef):
        node.returns = None
    if isinstance(node, ast.arg):
        node.annotation = None
