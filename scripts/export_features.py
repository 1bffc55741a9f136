"""Writes a public image model as a TorchScript file, for `causalgan eval --features`.

    python scripts/export_features.py resnet18.pt [MODEL]

MODEL is `dinov2`, or a name that timm knows, by default resnet18.a1_in1k. It is downloaded from
huggingface.co. Needs torch, and transformers for DINOv2 or timm for any other model.
"""

import sys
from collections.abc import Sequence

import torch
from torch import nn


class ClassToken(nn.Module):  # type: ignore[misc, unused-ignore]
    """Reduces a transformer's output to its summary of the whole picture."""

    def __init__(self, transformer: nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        token: torch.Tensor = self.transformer(pictures).pooler_output
        return token


def with_preparation(
    model: nn.Module, mean: Sequence[float], deviation: Sequence[float], size: Sequence[int]
) -> nn.Module:
    """Puts the standardising and resizing that the model expects in front of it."""
    standardise = nn.BatchNorm2d(3, affine=False)
    standardise.running_mean = torch.tensor(mean)
    standardise.running_var = torch.tensor(deviation) ** 2
    return nn.Sequential(standardise, nn.Upsample(tuple(size), mode="bilinear"), model)


def dinov2() -> nn.Module:
    from transformers import AutoModel

    model = ClassToken(AutoModel.from_pretrained("facebook/dinov2-small"))
    return with_preparation(model, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), (224, 224))


def timm_model(name: str) -> nn.Module:
    import timm

    model = timm.create_model(name, pretrained=True, num_classes=0)
    wanted = timm.data.resolve_model_data_config(model)
    return with_preparation(model, wanted["mean"], wanted["std"], wanted["input_size"][1:])


def export(path: str, name: str = "resnet18.a1_in1k") -> None:
    model = dinov2() if name == "dinov2" else timm_model(name)
    torch.jit.trace(model.eval(), torch.rand(2, 3, 32, 32)).save(path)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    export(*sys.argv[1:])
