"""What can be said of GPUs without one."""

import sys
import warnings

import pytest
import torch

from inkproof.models.gpu import gpu_fault
from inkproof.models.runtime import without_tf32
from tests.helpers import ROOT, shell


def test_an_old_gpu_or_driver_is_named(monkeypatch):
    def old_driver():
        warnings.warn(
            "CUDA initialization: The NVIDIA driver on your system is too old (found version 12040).", stacklevel=1
        )

    monkeypatch.setattr(torch.cuda, "is_available", old_driver)
    assert "driver is too old" in gpu_fault()
    answers = {"is_available": True, "get_device_capability": (7, 0), "get_device_name": "V100"}
    for name, answer in (answers | {"get_arch_list": ["sm_75", "sm_90a", "compute_120"]}).items():
        monkeypatch.setattr(torch.cuda, name, lambda answer=answer: answer)
    assert gpu_fault() == "V100 has compute capability 7.0, and this PyTorch needs 7.5 or more"


def test_tf32_is_off_while_scoring_and_restored_afterwards():
    before = torch.backends.cudnn.conv.fp32_precision
    with without_tf32(torch.device("cuda")):
        assert torch.backends.cudnn.conv.fp32_precision == "ieee" != before
    assert torch.backends.cudnn.conv.fp32_precision == before


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_the_gpu_check_fails_at_once_without_a_gpu(tmp_path):
    assert "cannot use a GPU" in shell(ROOT, sys.executable, "-m", "benchmarks.gpu_check", tmp_path, status=1)
