"""Imports point down, and the core needs none of the platform."""

import ast

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "src/inkproof"
# From the top. A layer may import only those after it.
LAYERS = [
    "cli",
    "governance",
    "cluster",
    "pipeline",
    "registry",
    "serving",
    "reporting",
    "verifier",
    "training",
    "evaluation",
]
LAYERS += ["calibration", "bundle", "settings", "models", "workspace", "data", "imaging", "metrics", "scores", "config"]
LAYERS += ["yaml_files", "cores", "allocator", "files", "git", "process", "errors"]
PLATFORM = {"boto3", "botocore", "dvc", "kfp", "kubernetes", "mlflow"}
CHECKOUT_ONLY = {"benchmarks", "components", "pipelines", "tests"}
# `Verifier.load` takes a URI, and imports the registry only when it meets one.
WAYS_UP = {("verifier/verifier.py", "registry")}


def imports(path):
    """Those inside functions too, each as a list of names."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = node.module.split(".") if isinstance(node, ast.ImportFrom) else []
            yield from (start + alias.name.split(".") for alias in node.names)


def modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        if path != PACKAGE / "__init__.py":
            yield path.relative_to(PACKAGE).as_posix(), path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path


def test_imports_point_down():
    upward = {
        (name, names[1])
        for name, layer, path in modules()
        for names in imports(path)
        if names[0] == "inkproof" and LAYERS.index(names[1]) < LAYERS.index(layer)
    }
    assert upward == WAYS_UP


@pytest.mark.parametrize(("top", "forbidden"), [("verifier", PLATFORM), ("cli", CHECKOUT_ONLY)])
def test_what_the_lower_layers_do_without(top, forbidden):
    lower = [(name, path) for name, layer, path in modules() if layer in LAYERS[LAYERS.index(top) :]]
    assert len(lower) > 50
    assert not [(name, names) for name, path in lower for names in imports(path) if names[0] in forbidden]
