"""Trains the demo's network and writes model.onnx beside this file. Needs the `torch` extra.

A point of the plane has two labels. Its `tone` is its side of a wavy line, and its `topic` says
whether it lies above a parabola. One trunk serves both heads, so steering one can disturb the other.
"""

from pathlib import Path

import torch
from torch import nn


class TwoHeads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(2, 12), nn.ReLU(), nn.Linear(12, 12), nn.ReLU())
        self.tone = nn.Linear(12, 2)
        self.topic = nn.Linear(12, 2)

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        hidden = self.trunk(x)
        return self.tone(hidden), self.topic(hidden)


def train() -> TwoHeads:
    torch.manual_seed(0)
    points = 2 * torch.rand(2000, 2) - 1
    x, y = points.T
    labels = (x > 0.25 * torch.sin(3 * y)).long(), (y > 0.6 * x**2 - 0.2).long()
    model = TwoHeads()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02, weight_decay=1e-3)
    for _ in range(600):
        optimiser.zero_grad()
        sum(map(nn.functional.cross_entropy, model(points), labels)).backward()
        optimiser.step()
    return model.eval()


if __name__ == "__main__":
    torch.onnx.export(
        train(),
        (torch.zeros(1, 2),),
        Path(__file__).with_name("model.onnx"),
        input_names=["x"],
        output_names=["tone", "topic"],
        dynamo=False,
    )
