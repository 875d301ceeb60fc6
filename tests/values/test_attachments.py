import io
import os
import wave

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from antigravity_kernel.errors import LimitError, UsageError
from antigravity_kernel.values import attachments
from antigravity_kernel.values.attachments import attach
from antigravity_kernel.values.content import Content, Media


@pytest.fixture
def file(tmp_path):
    def write(data, name="my données.txt"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


def image_bytes(format, size=(8, 8)):
    Image.new("RGB", size, "red").save(buffer := io.BytesIO(), format)
    return buffer.getvalue()


def test_small_objects_go_whole_and_large_ones_as_a_summary():
    assert attach("data.csv") == Content("data.csv")
    assert attach({"a": [1]}).text == '{"a": [1]}'
    assert attach(pd.DataFrame({"n": range(500)})).text.endswith("499,499")
    assert "mean 4999.5" in attach(pd.DataFrame({"n": range(10_000)})).text
    assert attach(list(range(100_000))).text.startswith("list, 100,000 items")
    assert attach(Figure()).media[0].mime_type == "image/png"


def test_media_is_known_by_its_bytes_and_not_its_name(file):
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
    Figure().savefig(pdf := io.BytesIO(), format="pdf")
    for data, mime_type in (
        (image_bytes("PNG"), "image/png"),
        (image_bytes("JPEG"), "image/jpeg"),
        (pdf.getvalue(), "application/pdf"),
        (sound.getvalue(), "audio/wav"),
        (b"\0\0\0\x18ftypmp42", "video/mp4"),
    ):
        assert attach(file(data)).media == attach(data).media == (Media(mime_type, data),)


@pytest.mark.parametrize("format", ["GIF", "BMP", "TIFF"])
def test_other_image_formats_become_png(file, format):
    assert attach(file(image_bytes(format))).media[0].mime_type == "image/png"


def test_a_large_photo_is_shrunk(file):
    (photo,) = attach(file(image_bytes("JPEG", (4096, 1024)))).media
    assert Image.open(io.BytesIO(photo.data)).size == (2048, 512)


@pytest.mark.parametrize("data", [b"a,\xc3\xa9\n1\n", b"\xef\xbb\xbfa,\xc3\xa9\r\n1\r\n"])
def test_text_reads_the_same_however_it_was_saved(file, data):
    assert attach(file(data)).text == "a,é\n1\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_text_in_another_encoding_is_not_misread(file, encoding):
    assert attach(file("café au lait".encode(encoding))).text.endswith(".]\ncafé au lait")
    long = "n;name\r\n" + "1;Ada\r\n" * 30_000 + "2;José\r\n"
    note, *lines = attach(file(long.encode(encoding))).text.splitlines()
    assert encoding in note and (lines[0], lines[-1]) == ("n;name", "2;José")
    assert len(set(lines)) == 4


def test_a_long_text_file_keeps_whole_lines_from_both_ends(file):
    lines = attach(file("".join(f"é{n:07}\n" for n in range(100_000)).encode())).text.splitlines()
    assert (lines[0], lines[-1]) == ("é0000000", "é0099999")
    (gap,) = [line for line in lines if len(line) != 8]
    assert "of 1,000,000 bytes left out" in gap


def test_other_files_are_described_and_folders_listed(file, tmp_path):
    assert "binary" in attach(file(b"\x80\5\0\0", "a.pickle")).text
    assert "empty" in attach(file(b"", ".hidden")).text
    (tmp_path / "raw").mkdir()
    assert attach(tmp_path).text == "A folder of 2 items:\na.pickle\nraw/"


def test_a_figure_that_cannot_be_drawn_says_so():
    figure = Figure()
    figure.suptitle(r"$\nonsense$")
    with pytest.raises(UsageError, match="cannot be drawn"):
        attach(figure)


def test_limits_are_refused(file):
    path = file(b"%PDF-1.7")
    os.truncate(path, attachments.MAX_MEDIA_BYTES + 1)
    with pytest.raises(LimitError, match="50,000,000"):
        attach(path)
    with pytest.raises(LimitError, match="4,000,000"):
        attach("x" * 4_000_001)


def test_a_missing_or_damaged_file_names_the_cause(file, tmp_path):
    with pytest.raises(UsageError, match=r"gone\.csv"):
        attach(tmp_path / "gone.csv")
    with pytest.raises(UsageError, match="damaged"):
        attach(file(image_bytes("PNG")[:20]))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UsageError, match="not an ordinary file"):
        attach(tmp_path / "pipe")
