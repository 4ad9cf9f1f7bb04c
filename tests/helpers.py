import io
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from ruamel.yaml import YAML

from inkproof.bundle.saved import SavedModel
from inkproof.config import Profile
from inkproof.evaluation.results import SplitFigures
from inkproof.imaging.ink import normalised
from inkproof.imaging.preprocess import preprocess
from inkproof.imaging.signatures import find_signatures

ROOT = Path(__file__).parents[1]
TINY = {
    "models": ["msn"],
    "inknet.profile": "standard",
    "inknet.backbone": None,
    "preprocess.standard.height": 32,
    "preprocess.standard.width": 48,
    "train.steps": 6,
    "train.writers_per_batch": 4,
    "train.validations": 2,
    "evaluate.resamples": 100,
    "promote": {"max_skilled_eer": 1, "max_random_eer": 1, "max_stranger_ratio": 100, "min_stranger_eer": 0},
}


def set_params(workspace, changes):
    yaml = YAML()
    params = yaml.load(workspace / "params.yaml")
    for dotted, value in changes.items():
        *parents, key = dotted.split(".")
        section = params
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
    yaml.dump(params, workspace / "params.yaml")


def shell(folder, *command, status=0, **environment):
    result = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def altered_model(folder, out, noise, seed=0, **card):
    """A copy of a model with noise in its weights, and perhaps other entries in its card."""
    model = SavedModel.load(folder, torch.device("cpu"))
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weight in model.network.parameters():
            weight += noise * torch.randn(weight.shape, generator=generator)
    SavedModel(model.card.model_copy(update=card), model.network).save(out)
    return out


def commit_all(folder):
    shell(folder, "git", "add", "--all")
    shell(folder, "git", "config", "user.name", "test")
    shell(folder, "git", "config", "user.email", "test@example.invalid")
    shell(folder, "git", "commit", "--allow-empty", "-m", "test")
    return shell(folder, "git", "rev-parse", "HEAD").strip()


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


def ink(image, even_tone=True):
    """The strokes of the image's most certain signature, before they are stretched to a model's input."""
    signature = find_signatures(np.asarray(image))[0]
    return normalised(signature.dark, signature.mask, even_tone)


def correlation(first, second):
    """How alike two files or images are as a model's input."""
    inputs = (preprocess(data, Profile(height=48, width=96)) for data in (first, second))
    return np.corrcoef(*(cv2.blur(each, (3, 3)).ravel() for each in inputs))[0, 1]


def write_files(folder, files):
    """`files` maps paths to contents, or just lists paths."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name] if isinstance(files, dict) else name.encode())
    return folder


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def split_figures(skilled=None, random=None, stranger=None):
    return SplitFigures(people=9, mean_eer=0, skilled={"eer": skilled}, random={"eer": random}, stranger_eer=stranger)
