import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import EDGES, TINY, command, flags, images_of, weather
from PIL import Image

import causalgan


def images_in(folder, pattern):
    return np.stack([np.asarray(Image.open(file)) for file in sorted(Path(folder).glob(pattern))])


def save_dataset(labels, pixels):
    Path("photos").mkdir()
    names = [f"{row:03}.png" for row in range(len(labels))]
    for name, image in zip(names, pixels, strict=True):
        Image.fromarray(image).save(f"photos/{name}")
    labels.assign(file_name=names).to_csv("photos/metadata.csv", index=False)
    Path("graph.txt").write_text("".join(f"{a} -> {b}\n" for a, b in EDGES))
    return names


def test_training_from_memory_or_from_files_gives_the_same_weights():
    labels = weather(60)
    pixels = images_of(labels)
    names = save_dataset(labels, pixels)
    options = TINY | {"seed": 4, "holdout": 0.2}
    command("train", "--graph=graph.txt", "--data=photos", "--out=a", *flags(options))
    ways = {
        "array": (EDGES, labels, pixels),
        "planes": ("graph.txt", labels, pixels.transpose(0, 3, 1, 2)),
        "paths": (EDGES, labels, [f"photos/{name}" for name in names]),
        "folder": (EDGES, labels.assign(photo=names), "photos"),
        "files": (Path("graph.txt").read_text(), "photos"),
    }
    for way, arguments in ways.items():
        trained = causalgan.train(*arguments, out=way, **options)
        for file in ("controller.safetensors", "generator.safetensors"):
            assert (trained.path / file).read_bytes() == Path("a", file).read_bytes(), way
    scores = command("eval", "a", "--classifier-steps=2", "--json")
    assert scores["labels"]["rows"] == 48
    for way in ("array", "folder"):
        assert causalgan.load(way, *ways[way][1:]).eval(classifier_steps=2).details == scores
    with pytest.raises(causalgan.InputError, match="labels that the run trained on"):
        causalgan.load("array", labels[::-1], pixels).eval()


def test_samples(run):
    drawn = run.sample(300, do={"wet grass": True}, given={"depth": ">1"}, images=True, seed=3)
    words = ["-n300", "--do=wet grass=1", "--given=depth>1", "--seed=3"]
    command("sample", run.path, *words, "--out=drawn/")
    theirs = pd.read_csv("drawn/metadata.csv", float_precision="round_trip")
    assert drawn.labels.to_dict("list") == theirs[drawn.labels.columns].to_dict("list")
    assert np.array_equal(drawn.images, images_in("drawn", "0*.png"))
    assert 'src="data:image/png' in drawn._repr_html_()


def test_queries(run):
    answer = run.query({"wet grass": True}, do={"rain": True}, against={"rain": False})
    theirs = command("query", run.path, "wet grass=1", "--do=rain=1", "--against=rain=0", "--json")
    assert (answer.value, [*answer.interval]) == (theirs["probability"], theirs["interval"])
    assert answer.effect.value == theirs["effect"]["difference"]
    assert answer.effect.interval[0] < 0.7 < answer.effect.interval[1]
    assert "effect on P(wet grass=1)" in repr(answer) and "<svg" in answer._repr_html_()

    shifted = run.query("depth", do={"depth": "+=1"}, given={"season": "!=summer"}, seed=2)
    words = ["depth", "--do=depth+=1", "--given=season!=summer", "--seed=2", "--json"]
    assert shifted.value == command("query", run.path, *words)["mean"]
    with pytest.raises(TypeError, match="no step"):
        run.query({"depth": slice(0, 4, 2)})
    between = run.query({"depth": slice(0, 2)}, do={"rain": {True: 0.25, False: 0.75}})
    words = ["depth=0..2", "--do=rain~1:0.25,0:0.75", "--json"]
    assert between.value == command("query", run.path, *words)["probability"]

    seasons = run.query("season")
    assert seasons.levels["value"].sum() == pytest.approx(1)
    with pytest.raises(AttributeError, match="levels"):
        _ = seasons.value


def test_counterfactuals_of_generated_individuals(run):
    pairs = run.counterfactual({"rain": True}, given={"rain": False}, count=5, seed=1)
    words = ["counterfactual", run.path, "--do=rain=1", "--given=rain=0", "-n5", "--seed=1"]
    theirs = pd.read_csv(io.StringIO(command(*words)), float_precision="round_trip")
    assert list(pairs.factual_labels["depth"]) == list(theirs["depth"][::2])
    assert list(pairs.labels["depth"]) == list(theirs["depth"][1::2])
    drawn = run.counterfactual({"rain": True}, given={"rain": False}, count=5, seed=1, images=True)
    command(*words, "--out=pairs/")
    pd.testing.assert_frame_equal(drawn.labels, pairs.labels)
    pd.testing.assert_frame_equal(drawn.factual_labels, pairs.factual_labels)
    assert np.array_equal(drawn.images, images_in("pairs", "*-counterfactual.png"))


def test_counterfactuals_of_real_images_keep_the_index_and_other_columns(run):
    labels = weather(80, seed=5).assign(note=[None, "a,b"] * 40).set_axis(range(500, 420, -1))
    pixels = images_of(labels)
    save_dataset(labels, pixels)
    pairs = run.counterfactual({"rain": True}, labels, images=pixels, given={"rain": False})
    command("counterfactual", run.path, "--do=rain=1", "--given=rain=0", "--data=photos", "--out=e")
    dry = labels[~labels["rain"]]
    pd.testing.assert_frame_equal(pairs.factual_labels, dry)
    pd.testing.assert_frame_equal(pairs.labels[["season", "note"]], dry[["season", "note"]])
    assert pairs.labels["rain"].all()
    assert np.array_equal(pairs.factual_images, pixels[~labels["rain"]])
    assert np.array_equal(pairs.images, images_in("e", "*-counterfactual.png"))
    rows = run.counterfactual({"rain": True}, labels, given={"rain": False})
    pd.testing.assert_frame_equal(rows.labels, pairs.labels.drop(columns=["predicted", "unsure"]))
    assert len(run.counterfactual({"rain": True}, images=pixels)) == 80


def test_held_out_images_are_found_again(run):
    pairs = run.counterfactual({"rain": True}, held_out=True)
    assert len(pairs) == 200 - run.describe().rows
    assert np.array_equal(pairs.factual_images, images_of(weather())[pairs.labels.index])


def test_resuming_ends_as_an_unbroken_run():
    labels = weather(60)
    pixels = images_of(labels)
    options = TINY | {"model": "dcgan"}
    whole = causalgan.train(EDGES, labels, pixels, out="whole", **options | {"steps": 6})
    causalgan.train(EDGES, labels, pixels, out="part", **options)
    part = causalgan.load("part")
    early = part.sample(2, images=True).images
    with pytest.raises(causalgan.InputError, match="does not store"):
        part.resume(steps=6)
    with pytest.raises(causalgan.InputError, match="(picture|image)s have changed"):
        part.resume(labels, pixels[::-1], steps=6)
    with pytest.raises(TypeError, match="takes no 'out'"):
        part.resume(labels, pixels, out="elsewhere")
    late = part.resume(labels, pixels, steps=6).sample(2, images=True).images
    assert np.array_equal(late, whole.sample(2, images=True).images)
    assert not np.array_equal(late, early)


def test_privacy_and_export(run):
    asked = {"sample_rate": 0.01, "noise": 1, "steps": 100, "delta": 1e-5}
    assert causalgan.privacy(**asked) == command("privacy", *flags(asked), "--json")
    copy = run.export("copy")
    shared, own = causalgan.load(copy).sample(9).labels, run.sample(9).labels
    # An export does not know where the data's range ends.
    inside = own["depth"] < own["depth"].max()
    pd.testing.assert_frame_equal(shared[inside], own[inside])
    assert run.status().finished and run.report(out="page.html").exists()
