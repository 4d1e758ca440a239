"""Trains a small reconstruction through beamcl's NUFFT and its adjoint, in PyTorch.

Images are sampled along radial spokes. The network learns a weight for each sample, so that the
weighted adjoint gives the image back. On an NVIDIA GPU, no tensor leaves the device.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import beamcl

SIZE, SPOKES, BATCH = 32, 52, 8


class LinearMap(torch.autograd.Function):
    """The gradient of a linear map is its adjoint."""

    @staticmethod
    def forward(
        context: Any, values: Any, run: Callable[..., Any], adjoint: Callable[..., Any]
    ) -> Any:
        context.maps = adjoint, run
        return torch.from_dlpack(run(values, on_device=True).transformed).to(values.device)

    @staticmethod
    def backward(context: Any, gradient: Any) -> tuple[Any, None, None]:
        return LinearMap.apply(gradient, *context.maps), None, None


def random_images(device: str) -> Any:
    coarse = torch.rand(BATCH, 1, 6, 6, device=device)
    return torch.nn.functional.interpolate(coarse, SIZE, mode="bicubic")[:, 0].to(torch.complex64)


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    radii = np.linspace(-np.pi, np.pi, 2 * SIZE, endpoint=False)
    spokes = np.exp(1j * np.pi * np.arange(SPOKES) / SPOKES)[:, None] * radii
    points = np.stack([spokes.real.ravel(), spokes.imag.ravel()], axis=1)
    log_weights = torch.full((len(radii),), -np.log(len(points) * 16), device=device)
    optimizer = torch.optim.Adam([log_weights.requires_grad_()], lr=0.1)

    with beamcl.Nufft() as plan:
        plan.configure(random_images(device), points, type=2)
        errors = []
        for _ in range(100):
            images = random_images(device)
            samples = LinearMap.apply(images, plan.execute, plan.adjoint)
            weighted = samples * log_weights.exp().repeat(SPOKES)
            found = LinearMap.apply(weighted, plan.adjoint, plan.execute)
            error = (found - images).norm() / images.norm()
            optimizer.zero_grad()
            error.backward()
            optimizer.step()
            errors.append(error.item())
    print(f"relative error before: {errors[0]:.3f} after: {errors[-1]:.3f}")


if __name__ == "__main__":
    main()
