import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensitivity.importing.decoding import decode
from sensitivity.importing.results import NoticeCode, code_of

WESTERN = ["é", "café", "£5", "€5 only", "it’s good", "não é ação", "ÉTÉ", "a – b…"]
MESSY = ["😀😀🎉", "aЖ中ก😀ñ§¶", "\x1b[31mred\x1b[0m", "a\x01b\x02\x03", "Ã© Â£ â€™", "BMI", "a"]


@pytest.mark.parametrize("text", [*WESTERN, *MESSY, "<meta charset=cp1252> é"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_exactly_however_short_or_messy(text, encoding):
    for content in (text, f"text,label\r\n{text},1\r\n"):
        assert decode(content.encode(encoding), None) == (
            content,
            encoding.removesuffix("-sig"),
            [],
        )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_never_read_as_something_else(text):
    content, _, notices = decode(text.encode(), None)
    assert (content, notices) == (text, [])


@pytest.mark.parametrize("text", WESTERN)
@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16-le", "utf-16-be"])
def test_encodings_without_a_mark_are_found(text, encoding):
    content = f"text,label\r\n{text},1\r\n"
    assert decode(content.encode(encoding), None)[:2] == (content, encoding)


def test_one_accent_far_into_a_file_is_found_and_shown():
    content = "a fine film\n" * 50_000 + "a café, too\n"
    text, _, [notice] = decode(content.encode("cp1252"), None)
    assert text == content
    assert "windows-1252 gives the right letters: 'café' (line 50001)." in notice


def test_words_that_look_right_do_not_hide_a_wrong_reading():
    data = ("".join(f"{'a' * n}ó\n" for n in range(30)) + "Wyrażam zgodę").encode("cp1250")
    assert "'ó' (line 1), 'Wyra¿am' (line 31), 'zgodê' (line 31)." in decode(data, None)[2][0]
    assert "'Wyrażam' (line 31), 'zgodę' (line 31)." in decode(data, "cp1250")[2][0]


def test_a_file_that_mixes_two_encodings_shows_its_garbled_words():
    [notice] = decode("café\n".encode() + "a café here\n".encode("cp1252"), None)[2]
    assert "'cafÃ©' (line 1)" in notice


def test_a_notice_is_a_string_that_keeps_its_code():
    [notice] = decode(b"a caf\xe9 here", None)[2]
    assert json.loads(json.dumps(notice)) == notice
    assert code_of(copy.deepcopy(notice)) is NoticeCode.ENCODING
    assert code_of(str(notice)) is None
