import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import EDGES, TINY, command, images_of, weather
from safetensors.torch import load_file
from torch.nn import functional

import causalgan
from causalgan.pytorch import to_pixels, to_tensor

ROOT = Path(__file__).parents[2]


def distance(images, pixels):
    return np.abs(to_pixels(images).astype(int) - pixels).max()


def check_generator(run, has_label_noise=False):
    drawn = run.sample(12, images=True, inputs=True)
    generator = run.generator()
    assert drawn.images.std() > 0
    assert distance(generator(drawn.inputs), drawn.images) <= 1
    noise = torch.tensor(drawn.inputs[:, : generator.noise_size], requires_grad=True)
    images = generator(generator.inputs(drawn.labels, noise))
    assert has_label_noise or distance(images, drawn.images) <= 1
    images.square().sum().backward()
    assert noise.grad.abs().max() > 0


@pytest.mark.parametrize(
    "options",
    [
        {"blocks": 1, "image_size": (22, 18), "generator_rate": 0.001},
        {"model": "dcgan", "image_size": 18, "channels": 1},
        {"model": "began"},
        {"model": "dcgan", "preset": "paper"},
        {"model": "began", "preset": "paper"},
    ],
)
def test_each_models_generator_draws_the_programs_images(options):
    labels = weather(40)
    is_paper = "preset" in options
    edges = EDGES[:1] if is_paper or options.get("model") == "began" else EDGES
    options = {"image_size": 16, "crop": 0} | TINY | options
    run = causalgan.train(edges, labels, images_of(labels), **options)
    check_generator(run, has_label_noise=is_paper and options["model"] == "dcgan")


def test_a_private_generator():
    check_generator(causalgan.load(ROOT / "tests/cli/format-2/private/run"))


def test_the_editor_makes_the_programs_edits_and_has_gradients(run):
    labels = weather(20, seed=3)
    pixels = images_of(labels)
    editor = run.editor()
    for action in ({"rain": True}, {"season": "summer"}, {"depth": 500}):
        pairs = run.counterfactual(action, labels, images=pixels)
        # The images show only the rain. The other edits need only exceed the comparison's error.
        assert np.abs(pairs.images.astype(int) - pixels).max() > (100 if "rain" in action else 3)
        assert distance(editor(to_tensor(pixels), labels, pairs.labels), pairs.images) <= 1
    images, after = to_tensor(pixels).requires_grad_(), editor.encode(labels[::-1])
    editor(images, labels, after.requires_grad_()).sum().backward()
    assert after.grad.abs().max() > 0 and (images.grad != 1).any()


def test_a_dataset_of_generated_images(run):
    dataset = run.dataset(10, do={"season": "summer"}, seed=2)
    drawn = run.sample(10, do={"season": "summer"}, seed=2, images=True)
    batches = list(torch.utils.data.DataLoader(dataset, batch_size=4, num_workers=1))
    assert distance(torch.cat([images for images, _ in batches]), drawn.images) <= 1
    assert {dataset.levels["season"][k] for k in batches[0][1]["season"]} == {"summer"}
    assert dataset[9][1]["rain"] == drawn.labels["rain"][9]


def noise_of_row(seed, row, size):
    """The Box-Muller transform of SplitMix64's words, under the key of a sample's row."""
    gamma = 0x9E3779B97F4A7C15

    def mix(z):
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            z %= 2**64
            z = (z ^ z >> shift) * factor
        return z

    key = seed
    for index in (9, 0, row):
        key = mix(mix(key + gamma) ^ index)
    words = [mix(key + (i + 1) * gamma) for i in range(size)]
    u, v = (np.array([(w >> 41, w % 2**23) for w in words]).T + 0.5) / 2**23
    return np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v)


def features_of(node, column):
    if node["kind"] == "categorical":
        return column.to_numpy()[:, None] == np.array(node["levels"])
    return 2 * column - 1 if node["kind"] == "binary" else (column - node["mean"]) / node["scale"]


def modulated_generator(weights, inputs, side):
    """The default generator, from the names of its stored weights and not from listed steps."""

    def layer(name):
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def leaky(x):
        return functional.leaky_relu(x, 0.2)

    style = leaky(functional.linear(inputs, *layer("style0")))
    style = leaky(functional.linear(style, *layer("style1")))
    levels = sum(name.endswith(".up.weight") for name in weights)
    x = functional.linear(inputs, *layer("input"))
    x = x.view(len(inputs), side >> levels, side >> levels, -1).permute(0, 3, 1, 2)
    for level in range(levels, -1, -1):
        film = functional.linear(style, *layer(f"level{level}.modulation"))
        scale, shift = film[:, :, None, None].chunk(2, 1)
        x = leaky(x * (1 + scale) + shift)
        if level > 0:
            x = functional.conv_transpose2d(x, *layer(f"level{level}.up"), stride=2, padding=1)
    return functional.conv_transpose2d(x, *layer("output"), padding=1)


def test_the_stored_files_and_the_seed_alone_give_the_programs_images(run):
    command("sample", run.path, "-n4", "--seed=5", "--out=labels.csv", "--array=images.npy")
    labels, record = pd.read_csv("labels.csv"), json.loads((run.path / "run.json").read_text())
    gan = record["options"]["gan"]
    noise = np.stack([noise_of_row(5, row, gan["noise_size"]) for row in range(4)])
    features = [features_of(node, labels[node["name"]]) for node in record["nodes"]]
    inputs = torch.tensor(np.column_stack([noise, *features]), dtype=torch.float32)
    weights = load_file(run.path / "generator.safetensors")
    images = modulated_generator(weights, inputs, gan["image_size"])
    assert distance(images, np.load("images.npy")) <= 1
