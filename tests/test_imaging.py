import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from inkproof.config import Profile
from inkproof.errors import UnusableImage
from inkproof.imaging.decode import decode
from inkproof.imaging.ink import resize
from inkproof.imaging.preprocess import preprocess
from tests.helpers import encoded, ink

PROFILE = Profile()


@pytest.fixture
def page(signature):
    """Two-tone, so that the margins that tests add cannot shift Otsu's threshold."""
    return np.where(decode(signature) < 150, 0, 255).astype(np.uint8)


def on_transparency(image, colour):
    layer = Image.new("RGBA", image.size, colour)
    layer.putalpha(ImageOps.invert(image))
    return encoded(layer)


def turned_with_exif(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(image.rotate(90, expand=True), exif=exif)


def test_output_is_bright_ink_cropped_to_the_profile(signature):
    image = preprocess(signature, PROFILE)
    assert image.shape == (155, 220) and image.dtype == np.uint8
    assert np.median(image) == 0 and image.max() > 200
    assert all(edge.any() for edge in (image[0], image[-1], image[:, 0], image[:, -1]))


@pytest.mark.parametrize(
    "save",
    [
        lambda image: encoded(image.convert("RGB"), "BMP"),
        lambda image: encoded(image.convert("P")),
        lambda image: encoded(image.convert("RGBA")),
        lambda image: encoded(image.convert("1"), "TIFF", compression="group4"),
        lambda image: encoded(np.asarray(image).astype(np.uint16) * 200 + 3000, "TIFF"),
        lambda image: encoded(ImageOps.invert(image)),
        lambda image: encoded(ImageOps.expand(image, (400, 30, 10, 200), 255)),
        lambda image: on_transparency(image, "black"),
        lambda image: on_transparency(image, "white"),
        turned_with_exif,
    ],
)
def test_the_container_does_not_matter(page, save):
    np.testing.assert_array_equal(preprocess(save(Image.fromarray(page)), PROFILE), preprocess(encoded(page), PROFILE))


@pytest.mark.parametrize("radius", [1, 3, 7])
def test_specks_do_not_decide_the_crop(page, radius):
    clean = np.pad(page, 80, constant_values=255)
    dusty = clean.copy()
    for centre in ((12, 15), (660, 340), (340, 20), (30, 200)):
        cv2.circle(dusty, centre, radius, 0, -1)
    np.testing.assert_array_equal(preprocess(encoded(dusty), PROFILE), preprocess(encoded(clean), PROFILE))


def test_the_scanners_edge_does_not_decide_the_crop(page):
    clean = np.pad(page, 80, constant_values=255)
    edged = clean.copy()
    edged[4:6, 30:600] = 0
    np.testing.assert_array_equal(preprocess(encoded(edged), PROFILE), preprocess(encoded(clean), PROFILE))


def test_a_dot_and_a_detached_underline_are_kept():
    page = np.full((200, 400), 255, np.uint8)
    cv2.ellipse(page, (175, 80), (125, 40), 0, 0, 360, 0, 3)
    cv2.line(page, (60, 174), (200, 168), 0, 3)
    cv2.circle(page, (150, 80), 3, 0, -1)
    assert ink(page).sum() / 255 == pytest.approx(np.count_nonzero(page == 0), abs=10)


def test_ink_tone_is_evened_out_by_default(signature):
    dark = decode(signature)
    pale = (255 - (255 - dark) * 0.5).astype(np.uint8)

    def tone(page, even):
        strokes = ink(page, even)
        return np.array([strokes[strokes > 0].mean(), strokes[strokes > 0].std()])

    assert np.abs(tone(dark, PROFILE.even_tone) - tone(pale, PROFILE.even_tone)).max() < 2.5
    assert np.abs(tone(dark, False) - tone(pale, False)).min() > 5


def test_thin_strokes_survive_when_one_axis_shrinks_and_the_other_grows():
    for column in range(500, 508):
        stroke = np.zeros((50, 1760), np.uint8)
        stroke[:, column] = 240
        assert resize(stroke, 155, 220).max() == 30


def blot():
    return cv2.circle(np.full((100, 200), 255, np.uint8), (50, 50), 5, 0, -1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not an image"),
        (encoded(np.full((100, 200), 255, np.uint8)), "blank"),
        (encoded(np.zeros((100, 200), np.uint8)), "blank"),
        (encoded(Image.new("RGBA", (200, 100))), "blank"),
        (encoded(np.random.default_rng(0).normal(238, 3, (100, 200)).astype(np.uint8)), "blank"),
        (encoded(blot()), "no pen strokes"),
        (encoded(Image.new("1", (9000, 9000))), "more than 64,000,000 pixels"),
    ],
    ids=range(8),
)
def test_unusable_images_name_their_cause(data, cause):
    with pytest.raises(UnusableImage, match=cause):
        preprocess(data, PROFILE)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP"])
def test_a_file_cut_short_is_refused(signature, format):
    data = encoded(Image.open(io.BytesIO(signature)), format)
    with pytest.raises(UnusableImage, match="damaged"):
        preprocess(data[: len(data) // 2], PROFILE)
