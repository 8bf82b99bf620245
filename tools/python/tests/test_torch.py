"""PyTorch is too large for the other tests' environment, so this file runs in one of its own."""

import numpy as np
import pytest

import flatmech

torch = pytest.importorskip("torch")
import flatmech.torch  # noqa: E402


def test_backward_gives_the_closed_form():
    model = flatmech.parse("param tau = 2 s; input u = 0; state x = 0; der x = (u - x) / tau; output y = x;")
    run = flatmech.torch.function(model, t=[0, 0.5, 1], every=0.1)
    tau, u = torch.tensor(0.5, requires_grad=True), torch.tensor([1.0, 0, 0], requires_grad=True)
    run({"tau": tau, "u": u})["y"][-1].backward()
    assert u.grad.numpy() == pytest.approx([np.exp(-1) - np.exp(-2), 1 - np.exp(-1), 0], abs=1e-4)
    assert tau.grad.item() == pytest.approx(2 * np.exp(-1) - 4 * np.exp(-2), abs=1e-4)
