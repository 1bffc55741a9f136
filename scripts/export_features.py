"""Writes a public image model as a TorchScript file, for `causalgan eval --features`.

    python scripts/export_features.py resnet18.pt [MODEL]

MODEL is a name that timm knows, by default resnet18.a1_in1k, and is downloaded from huggingface.co.
Needs torch and timm.
"""

import sys

import timm
import torch
from torch import nn


def export(path: str, name: str = "resnet18.a1_in1k") -> None:
    model = timm.create_model(name, pretrained=True, num_classes=0)
    wanted = timm.data.resolve_model_data_config(model)
    standardise = nn.BatchNorm2d(3, affine=False)
    standardise.running_mean = torch.tensor(wanted["mean"])
    standardise.running_var = torch.tensor(wanted["std"]) ** 2
    resize = nn.Upsample(wanted["input_size"][1:], mode="bilinear")
    whole = nn.Sequential(standardise, resize, model).eval()
    torch.jit.trace(whole, torch.rand(2, 3, 32, 32)).save(path)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    export(*sys.argv[1:])
