import pytest
import torch

from sensitivity.backends.hardware import best_device
from sensitivity.engine.errors import ModelError


@pytest.fixture
def machine(monkeypatch):
    """Pretends that there are GPUs. Computing on one raises `fault`, if given."""
    ones = torch.ones

    def pretend(setting, gpus=0, mps=False, fault=""):
        def on_device(size, device):
            if fault and device != "cpu":
                raise RuntimeError(fault)
            return ones(size)

        monkeypatch.setenv("FLIPWISE_DEVICE", setting)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(torch, "ones", on_device)

    return pretend


@pytest.mark.parametrize(
    ("setting", "present", "device"),
    [
        ("", {}, "cpu"),
        ("auto", {"gpus": 2}, "cuda"),
        ("auto", {"mps": True}, "mps"),
        ("CPU", {"mps": True}, "cpu"),
        ("cpu", {"gpus": 1, "fault": "no kernel image"}, "cpu"),
        ("cuda:1", {"gpus": 2}, "cuda:1"),
    ],
)
def test_the_setting_chooses_the_device(machine, setting, present, device):
    machine(setting, **present)
    assert best_device() == device


@pytest.mark.parametrize(
    ("setting", "present", "message"),
    [
        ("gpu", {}, "FLIPWISE_DEVICE is 'gpu'. Choose auto"),
        ("cuda", {}, "no such device here. It finds: cpu"),
        ("mps", {}, "no such device"),
        ("cuda:2", {"gpus": 2}, "It finds: cuda:0, cuda:1, cpu"),
        ("", {"gpus": 1, "fault": "no kernel image"}, "Install a build .* or set FLIPWISE_DEVICE"),
        ("", {"gpus": 1, "fault": "out of memory"}, r"out of memory\. Set FLIPWISE_DEVICE"),
    ],
)
def test_a_device_that_cannot_serve_is_explained(machine, setting, present, message):
    machine(setting, **present)
    with pytest.raises(ModelError, match=message):
        best_device()
