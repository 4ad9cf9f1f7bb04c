"""The backbone's first weights, from the Hugging Face hub or a file. Training and the starter need them."""

import os
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from inkproof.errors import InputError
from inkproof.models.resnet import ResNet

BACKBONE = "timm/resnet18.tv_in1k@bbd144b3e5565108aad885f145491d11bc6ce807"
COPY = "INKPROOF_BACKBONE"  # names a local copy of the default backbone's file


def load_backbone(backbone: ResNet, source: str) -> None:
    """Load a ResNet-18's weights from the hub or a file, or raise `InputError`."""
    source = (source == BACKBONE and os.environ.get(COPY)) or source
    path = Path(source) if source.endswith(".safetensors") or source == os.environ.get(COPY) else download(source)
    if not path.is_file():
        raise InputError(f"there is no file {source} to read the backbone from; a pod finds only what its image holds")
    try:
        backbone.adopt(load_file(path))
    except (OSError, SafetensorError, KeyError, IndexError, RuntimeError) as error:
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise InputError(f"{source} does not hold the weights of a ResNet-18 ({cause})") from error


def download(source: str) -> Path:
    """Fetch OWNER/NAME[@REVISION]. A full commit hash that is already in the hub's cache needs no network."""
    import httpx2
    from huggingface_hub import hf_hub_download

    name, _, revision = source.partition("@")
    try:
        return Path(hf_hub_download(name, "model.safetensors", revision=revision or None))
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0]
        address = f"https://huggingface.co/{name}/resolve/{revision or 'main'}/model.safetensors"
        setting = f"the environment variable {COPY}" if source == BACKBONE else "inknet.backbone"
        raise InputError(
            f"cannot get {source} from the Hugging Face hub ({cause}): "
            f"download {address} on another machine, and set {setting} to the file's path"
        ) from error
