"""Runs the Ascend C operator of this folder from PyTorch, and compares it with torch's softmax."""

from pathlib import Path

import torch

import cann_ops_nn


def main() -> None:
    row_softmax = cann_ops_nn.load_operator(Path(__file__).parent)
    x = torch.randn(200, 1000, generator=torch.Generator().manual_seed(0))
    result = row_softmax(x.to("npu"), scale=0.5).cpu()
    expected = torch.softmax(0.5 * x, dim=-1)
    torch.testing.assert_close(result, expected)
    print(f"row_softmax is within {(result - expected).abs().max():.1e} of torch.softmax")


if __name__ == "__main__":
    main()
