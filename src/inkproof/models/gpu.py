"""Say plainly why a GPU cannot be used. As a program, it fails unless one can."""

import warnings

import torch


def gpu_fault() -> str | None:
    """Return why a GPU that is present cannot be used, or None if it can be or there is none."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            old_driver = any("too old" in str(each.message) for each in caught)
            return f"the NVIDIA driver is too old for CUDA {torch.version.cuda}: upgrade it" if old_driver else None
        major, minor = torch.cuda.get_device_capability()
        name = torch.cuda.get_device_name()
    built_for = [int("".join(filter(str.isdigit, each))) for each in torch.cuda.get_arch_list() if "sm_" in each]
    if 10 * major + minor < (least := min(built_for, default=0)):
        return f"{name} has compute capability {major}.{minor}, and this PyTorch needs {least / 10} or more"
    return None


def main() -> None:
    """Exit with a plain message unless a GPU can be used."""
    if fault := gpu_fault():
        raise SystemExit(f"inkproof: {fault}")
    if not torch.cuda.is_available():
        cause = "no GPU is visible to it" if torch.version.cuda else "it is the CPU build, so use the CUDA image"
        raise SystemExit(f"inkproof: PyTorch cannot use a GPU: {cause}")


if __name__ == "__main__":
    main()
