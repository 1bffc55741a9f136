import numpy as np
import pytest
from PIL import Image

from causalgan.datasets import Dataset


@pytest.mark.parametrize("mode", ["P", "CMYK", "RGBA", "YCbCr"])
def test_a_pillow_image_gives_the_colours_that_it_shows(mode):
    red = Image.new("RGB", (16, 16), (204, 0, 0))
    array = Dataset.of(None, [red.convert(mode), Image.new("1", (16, 16), 1)]).array
    assert array.shape == (2, 16, 16, 3)
    assert np.allclose(array[0], (204, 0, 0), atol=2) and (array[1] == 255).all()


def test_transparency_is_laid_over_white_and_grey_stays_grey():
    array = Dataset.of(None, [Image.new("LA", (16, 16), (0, 51))]).array
    assert array.shape == (1, 16, 16) and (array == 204).all()
