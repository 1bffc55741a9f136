import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import EDGES, TINY, command, images_of, weather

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
        assert np.abs(pairs.images.astype(int) - pixels).max() > 10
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


def test_the_script_for_plain_pytorch(run):
    command("sample", run.path, "-n4", "--seed=5", "--out=drawn/")
    words = [sys.executable, ROOT / "scripts/load_in_pytorch.py", run.path, "drawn", "5"]
    assert subprocess.check_output(words, text=True).split()[4] in ("0", "1")
