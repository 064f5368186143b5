"""refold.jit beside eager PyTorch, on models with random weights. Needs torch, torch-mlir and transformers."""

from collections.abc import Callable
from typing import Any

import torch
import transformers
from racing import Entry, options, race
from torch import nn
from torch_mlir import fx


class Product(nn.Module):
    def forward(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return a @ b


class Attention(nn.Module):
    def forward(self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        return nn.functional.scaled_dot_product_attention(queries, keys, values)


class FirstOutput(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        for layer in model.modules():  # torch-mlir finds only the buffers that are saved
            for name, buffer in list(layer.named_buffers(recurse=False)):
                layer.register_buffer(name, buffer.clone())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.model(x)[0]


def encoder() -> nn.Module:
    """The size of MiniLM-L6."""
    sizes = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}
    return FirstOutput(transformers.BertModel(transformers.BertConfig(**sizes)))


def mobile_block() -> nn.Module:
    """Pointwise and depthwise convolutions, as in MobileNetV2."""
    layers = nn.Conv2d(24, 144, 1), nn.Conv2d(144, 144, 3, stride=2, padding=1, groups=144), nn.Conv2d(144, 32, 1)
    return nn.Sequential(*(part for conv in layers for part in (conv, nn.BatchNorm2d(conv.out_channels), nn.ReLU6())))


MODELS: dict[str, Callable[[], tuple[Any, ...]]] = {
    "matmul": lambda: (Product(), torch.randn(1024, 1024), torch.randn(1024, 1024)),
    "odd": lambda: (Product(), torch.randn(333, 517), torch.randn(517, 1001)),
    "deep": lambda: (Product(), torch.randn(256, 16384), torch.randn(16384, 256)),
    "skinny": lambda: (Product(), torch.randn(8, 1024), torch.randn(1024, 2048)),
    "batched": lambda: (Product(), torch.randn(48, 128, 64), torch.randn(48, 64, 128)),
    "matvec": lambda: (nn.Linear(4096, 2048), torch.randn(1, 4096)),
    "conv": lambda: (nn.Conv2d(64, 128, 3, padding=1), torch.randn(1, 64, 56, 56)),
    "strided": lambda: (nn.Conv2d(64, 128, 3, stride=2, padding=1), torch.randn(2, 64, 56, 56)),
    "deconv": lambda: (nn.ConvTranspose2d(128, 64, 4, stride=2, padding=1), torch.randn(1, 128, 32, 32)),
    "mobile": lambda: (mobile_block(), torch.randn(4, 24, 56, 56)),
    "rows": lambda: (nn.Sequential(nn.LayerNorm(1024), nn.GELU(), nn.Softmax(-1)), torch.randn(2048, 1024)),
    "attention": lambda: (Attention(), *torch.randn(3, 2, 8, 512, 64)),
    "encoder": lambda: (encoder(), torch.randint(30000, (1, 128))),
    "resnet50": lambda: (
        FirstOutput(transformers.ResNetForImageClassification(transformers.ResNetConfig(num_labels=1000))),
        torch.randn(1, 3, 224, 224),
    ),
}


def enter(name: str) -> Entry:
    torch.manual_seed(0)
    model, *inputs = MODELS[name]()
    text = str(fx.export_and_import(model.eval(), *inputs, output_type="linalg-on-tensors"))
    return Entry(text, [each.numpy() for each in inputs], torch.inference_mode()(lambda: [model(*inputs).numpy()]))


if __name__ == "__main__":
    chosen = options(__doc__, list(MODELS))
    torch.set_num_threads(chosen.threads)
    race("PyTorch", enter, chosen)
