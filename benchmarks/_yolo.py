"""A detector with the shape of YOLOv5s, and seeded random weights."""

from __future__ import annotations

import torch
from torch import Tensor, nn

_ANCHORS, _FIELDS = 3, 85


def _conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.SiLU())


class _CrossStage(nn.Module):
    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcut: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.deep, self.shallow = _conv(inputs, half), _conv(inputs, half)
        self.blocks = nn.ModuleList(
            nn.Sequential(_conv(half, half), _conv(half, half, 3)) for _ in range(depth)
        )
        self.merge, self.shortcut = _conv(outputs, outputs), shortcut

    def forward(self, x: Tensor) -> Tensor:
        y = self.deep(x)
        for block in self.blocks:
            y = y + block(y) if self.shortcut else block(y)
        return self.merge(torch.cat([y, self.shallow(x)], 1))


class _Pyramid(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow, self.merge = _conv(width, width // 2), _conv(width * 2, width)

    def forward(self, x: Tensor) -> Tensor:
        levels = [self.narrow(x)]
        for _ in range(3):
            levels.append(nn.functional.max_pool2d(levels[-1], 5, 1, 2))
        return self.merge(torch.cat(levels, 1))


class _Head(nn.Module):
    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.conv, self.stride, self.side = (
            nn.Conv2d(width, _ANCHORS * _FIELDS, 1),
            stride,
            640 // stride,
        )
        cells = torch.arange(float(self.side))
        self.grid = torch.stack(torch.meshgrid(cells, cells, indexing="xy"), -1) - 0.5
        self.anchors = (1 + torch.rand(1, _ANCHORS, 1, 1, 2)) * stride

    def forward(self, x: Tensor) -> Tensor:
        y = self.conv(x).view(-1, _ANCHORS, _FIELDS, self.side, self.side).permute(0, 1, 3, 4, 2)
        centre, size, scores = y.sigmoid().split([2, 2, _FIELDS - 4], 4)
        boxes = [(centre * 2 + self.grid) * self.stride, (size * 2) ** 2 * self.anchors, scores]
        return torch.cat(boxes, 4).view(-1, _ANCHORS * self.side**2, _FIELDS)


def _stage(inputs: int, depth: int) -> nn.Module:
    width = inputs * 2
    return nn.Sequential(_conv(inputs, width, 3, 2), _CrossStage(width, width, depth, True))


class _Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_conv(3, 32, 6, 2), _stage(32, 1), _stage(64, 2))
        self.middle = _stage(128, 3)
        self.coarse = nn.Sequential(_stage(256, 1), _Pyramid(512), _conv(512, 256))
        self.up_middle = nn.Sequential(_CrossStage(512, 256), _conv(256, 128))
        self.up_fine, self.upsample = _CrossStage(256, 128), nn.Upsample(scale_factor=2)
        self.shrink_fine, self.down_middle = _conv(128, 128, 3, 2), _CrossStage(256, 256)
        self.shrink_middle, self.down_coarse = _conv(256, 256, 3, 2), _CrossStage(512, 512)
        self.heads = nn.ModuleList(_Head(16 * stride, stride) for stride in (8, 16, 32))

    def forward(self, x: Tensor) -> Tensor:
        fine = self.fine(x)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.up_middle(torch.cat([self.upsample(coarse), middle], 1))
        fine = self.up_fine(torch.cat([self.upsample(middle), fine], 1))
        middle = self.down_middle(torch.cat([self.shrink_fine(fine), middle], 1))
        coarse = self.down_coarse(torch.cat([self.shrink_middle(middle), coarse], 1))
        return torch.cat([head(y) for head, y in zip(self.heads, (fine, middle, coarse))], 1)


def detector() -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return _Detector()
