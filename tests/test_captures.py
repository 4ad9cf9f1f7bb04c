"""Signatures as people really bring them: on forms, in photos, in PDF files."""

from base64 import b64encode
from functools import partial

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFont, ImageOps

from benchmarks.captures import (
    CAPTURES,
    cheque_print,
    dotted_line,
    drawn_on,
    photographed,
    saved,
    security_pattern,
)
from inkproof.errors import InputError, Unsigned, UnusableImage
from inkproof.imaging.decode import decode
from inkproof.imaging.scan import Scan
from inkproof.imaging.thumbnails import THUMBNAIL, thumbnail
from tests.helpers import correlation, ink

Image.register_save("HEIF", lambda image, file, _: pillow_heif.from_pillow(image).save(file, **image.encoderinfo))
BLANK = Image.new("L", (520, 200), 255)


def rounded_box(pen, width, height):
    pen.rounded_rectangle((9, 9, width - 9, height - 9), 35, None, 0, 3)


def prompted_line(pen, width, height, prompt="X"):
    pen.text((8, height - 75), prompt, 0, ImageFont.load_default(36))
    pen.line((65, height - 35, width, height - 35), 0, 2)


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_capture_gives_nearly_the_clean_input(signatures, capture):
    assert min(correlation(saved(image), CAPTURES[capture](image)) for image in signatures[:6]) > 0.9


def test_another_sample_of_the_writer_is_further_off_than_any_capture(scans):
    assert correlation(*(path.read_bytes() for path in sorted(scans.glob("writer-00000/genuine/*"))[:2])) < 0.85


@pytest.mark.parametrize("format", ["HEIF", "JPEG"])
def test_a_twelve_megapixel_photo(signatures, format):
    quick = {"enc_params": {"preset": "ultrafast"}} if format == "HEIF" else {}
    assert correlation(saved(signatures[0]), saved(photographed(signatures[0]), format, quality=70, **quick)) > 0.9


@pytest.mark.parametrize("form", [rounded_box, prompted_line, partial(prompted_line, prompt="By:")])
def test_a_forms_furniture_leaves_no_trace(signatures, form):
    assert min(correlation(saved(image), saved(drawn_on(image, form))) for image in signatures[:4]) > 0.99


@pytest.mark.parametrize("tone", [215, 90])
def test_a_pattern_is_never_taken_for_a_signature(tone):
    with pytest.raises(Unsigned):
        ink(drawn_on(BLANK, partial(security_pattern, tone=tone)))


def test_the_grain_of_a_desk_is_not_ink(signatures):
    desk = Image.fromarray(np.random.default_rng(0).integers(60, 150, (150, 12), np.uint8)).resize((1100, 800))
    desk.paste(ImageOps.expand(signatures[0], 150, 255), (140, 150))
    assert correlation(saved(signatures[0]), saved(desk)) > 0.99


def test_a_scan_on_a_transparent_canvas_keeps_its_tones(signatures):
    canvas = Image.new("RGBA", (1200, 700))
    canvas.paste(signatures[0], (50, 60))
    assert correlation(saved(signatures[0]), saved(canvas)) > 0.999


def test_a_photo_saved_as_a_huge_pdf_page(signatures):
    assert correlation(saved(signatures[0]), saved(photographed(signatures[0], 2400), "PDF", resolution=72)) > 0.9


def test_a_data_url_and_a_pdf_after_a_byte_order_mark(signatures):
    url, pdf = "data:image/png;base64," + b64encode(saved(signatures[0])).decode(), saved(signatures[0], "PDF")
    for given in (url, url.encode(), b"\xef\xbb\xbf" + url.encode() + b"\r\n"):
        np.testing.assert_array_equal(Scan(given).read()[0], signatures[0])
    np.testing.assert_array_equal(decode(b"\xef\xbb\xbf" + pdf), decode(pdf))


def test_dim_paper_is_not_taken_for_a_negative(signatures):
    assert correlation(saved(signatures[0]), saved(signatures[0].point(lambda value: value * 0.4))) > 0.99


def test_pale_ink_outlasts_black_print(signatures):
    pale = signatures[0].point(lambda value: 255 - (255 - value) * 0.4)
    assert correlation(saved(signatures[0]), saved(drawn_on(pale, cheque_print))) > 0.95


@pytest.mark.parametrize("row", [45, 150], ids=["headline", "underline"])
@pytest.mark.parametrize("on_a_rule", [False, True])
def test_the_signers_own_long_lines_are_ink(row, on_a_rule):
    page = np.full((200, 520), 255, np.uint8)
    for x in range(70, 450, 45):
        cv2.polylines(page, [np.array([[x, 45], [x + 4, 120], [x - 20, 95 - x % 17], [x + 2, 80]])], False, 0, 3)
    letters = ink(page).sum()
    x = np.arange(40, 480)
    cv2.polylines(page, [np.column_stack([x, row + 7 * np.sin(x / 90)]).round().astype(int)], False, 0, 3)
    image = Image.fromarray(page)
    given = drawn_on(image, lambda pen, w, h: pen.line((0, 180, w, 180), 0, 2)) if on_a_rule else image
    assert int(ink(given).sum()) == pytest.approx(int((255 - page).sum()), rel=0.1)
    assert ink(given).sum() > 1.25 * letters


@pytest.mark.parametrize(
    "form",
    [
        cheque_print,
        dotted_line,
        rounded_box,
        partial(prompted_line, prompt="By:"),
        lambda pen, w, h: pen.rectangle((9, 9, w - 9, h - 9), None, 0, 3),
        lambda pen, w, h: pen.text((40, 90), "Authorised Signatory", 0, ImageFont.load_default(34)),
        prompted_line,
    ],
)
@pytest.mark.parametrize("skew", [0, 2])
def test_a_box_with_print_alone_is_unsigned(form, skew):
    with pytest.raises(Unsigned):
        ink(drawn_on(BLANK, form).rotate(skew, Image.Resampling.BICUBIC, fillcolor=255))


@pytest.mark.parametrize(
    "box", [(500, 0, 100, 100), (-5, 0, 100, 100), (10, 10, 0, 50), (0, 0, float("nan"), 9), (1, 2, 3)]
)
def test_a_box_must_lie_inside_the_image(box):
    with pytest.raises(InputError, match="the box"):
        Scan(BLANK, box).read()


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_pages_count_from_one_and_are_never_guessed(signatures, format):
    data = saved(signatures[0], format, save_all=True, append_images=[signatures[1].copy()], resolution=300)
    for page in (1, 2):
        assert correlation(saved(Image.fromarray(decode(data, page))), saved(signatures[page - 1])) > 0.98
    for page, cause in ((None, "2 pages"), (0, "no page 0"), (3, "no page 3")):
        with pytest.raises(UnusableImage, match=cause):
            decode(data, page)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: saved(Image.new("1", (9000, 9000)), "PDF", resolution=3000), "more than 64,000,000 pixels"),
        (lambda: saved(BLANK, "PDF")[:300], "damaged"),
        (lambda: saved(BLANK, "HEIF")[:-40], "damaged|not an image"),
        (lambda: b'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>', "SVG"),
        (lambda: b"data:image/svg+xml;base64," + b64encode(b"<svg/>"), "SVG"),
        (lambda: np.zeros((3, 40, 60)), "height, width"),
        (lambda: np.zeros((0, 60)), "no pixels"),
        (lambda: np.full((40, 60), np.nan), "not finite"),
    ],
)
def test_what_cannot_be_decoded_names_its_cause(make, cause):
    with pytest.raises(UnusableImage, match=cause):
        decode(make())


def test_odd_shapes_and_noise_are_refused_or_read_but_never_crash():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(150):
        page = np.full(rng.choice([1, 2, 9, 60, 400], 2), 255, np.uint8)
        for start, end in rng.integers(0, 400, (rng.integers(12), 2, 2)):
            cv2.line(
                page, start, np.where(rng.random(2) < 0.3, start, end), int(rng.integers(200)), rng.integers(1, 20)
            )
        page[rng.random(page.shape) < rng.choice([0, 0.02, 0.5])] = 0
        try:
            outcomes.add(thumbnail(ink(page)).shape)
        except UnusableImage:
            outcomes.add("refused")
    assert outcomes == {THUMBNAIL, "refused"}
