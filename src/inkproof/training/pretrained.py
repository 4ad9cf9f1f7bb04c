"""The backbone's first weights, from the Hugging Face hub or a file. Only training needs them."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from inkproof.errors import InputError
from inkproof.models.resnet import ResNet

WITHOUT_THE_HUB = "set inknet.backbone to a copy of its model.safetensors, or to null to start from random weights"


def load_backbone(backbone: ResNet, source: str) -> None:
    path = Path(source) if source.endswith(".safetensors") else download(source)
    if not path.is_file():
        raise InputError(f"inknet.backbone: there is no file {source}; a pod finds only what its image holds")
    try:
        backbone.adopt(load_file(path))
    except (OSError, SafetensorError, KeyError, IndexError, RuntimeError) as error:
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise InputError(f"inknet.backbone: {source} does not hold the weights of a ResNet-18 ({cause})") from error


def download(source: str) -> Path:
    """OWNER/NAME[@REVISION]. A full commit hash that is already in the hub's cache needs no network."""
    import httpx2
    from huggingface_hub import hf_hub_download

    name, _, revision = source.partition("@")
    try:
        return Path(hf_hub_download(name, "model.safetensors", revision=revision or None))
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot get {source} from the Hugging Face hub ({cause}): {WITHOUT_THE_HUB}") from error
