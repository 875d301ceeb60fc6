import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.system import text_files
from antigravity_kernel.system.text_files import decode, read_pieces


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("José;Zürich", "año,niño", "März;5", "Genève", "price £5")),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy.", "cp1250"),
        ("Zażółć gęślą jaźń, proszę.", "cp1250"),
        ("имя;город\nИван;Москва\n", "cp1251"),
        ("名前,都市\n田中,東京\n", "cp932"),
        ("请用中文回答问题。", "gb18030"),
        ("이름,도시\n김철수,서울\n", "cp949"),
        ("name,city,amount\nJosé\0,Zürich,12.5\nRenée,Genève,7\n", "utf-8"),
        ("a,b\n1,2\n", "utf-16-le"),
        ("имя;город\n", "utf-16-be"),
        *((text, "utf-8") for text in ("", "€", "→✓│─┐", "Acme® ©", "# coding: latin-1\né")),
    ],
)
def test_short_text_is_read_rightly(text, encoding):
    decoded = decode(text.encode(encoding))
    assert (decoded.text, decoded.encoding.name) == (text, encoding)


@given(st.text(st.characters(exclude_categories=("C",)), max_size=40))
def test_utf_8_is_never_taken_for_something_else(text):
    assert decode(text.encode()).text == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_long_file_is_cut_between_characters(encoding, monkeypatch):
    monkeypatch.setattr(text_files, "_PIECE_BYTES", 1024)
    text = "".join(f"{n};José;Zürich\r\n" for n in range(500))
    pieces = list(read_pieces(io.BytesIO(text.encode(encoding))))
    assert len(pieces) > 5 and "".join(piece.text for piece in pieces) == text


@pytest.mark.parametrize("data", [bytes(100), bytes(range(256)) + bytes(8), b"a line\n\0" * 20])
def test_what_is_not_text_is_not_read(data):
    assert decode(data) is None
