import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensitivity.engine.languages import alphabet_of, belongs, is_plain_english, parts_of, script_of
from sensitivity.engine.settings import Settings, SettingsError

PLAIN = ["A good film."]
GERMAN = ["Das ist schön.", "Viel zu groß.", "Übel.", *["Das ist gut."] * 9]


@pytest.mark.parametrize(
    ("language", "texts", "alphabet"),
    [
        ("", PLAIN * 97 + ["a café"] * 3, ""),
        ("", PLAIN * 3 + ["a café", "a cliché"], ""),
        ("", ["“Fine” – 🙂"] * 9, ""),
        ("en-GB", GERMAN, ""),
        ("", GERMAN, "ASCII,ßöü"),
        ("", ["scho\u0308n"], "ASCII,ö"),
        ("de", [*GERMAN, "Der Film 英雄 heißt Ω."], "ASCII,ßäöü"),
        ("de-AT", ["Gut."] * 999 + ["Łódź"], "ASCII,ßäöü"),
        ("", ["อร่อยมาก"], "ASCII,Thai"),
        ("id", ["Enak sekali."], "ASCII"),
        ("ja", [], "ASCII,Han,Hiragana,Katakana"),
        ("hu", [], "ASCII,Latin"),
    ],
)
def test_the_alphabet_is_the_languages_and_the_texts(language, texts, alphabet):
    assert alphabet_of(language, texts) == alphabet


@given(st.text(st.characters(categories=["L", "M", "P"], max_codepoint=0x1FFF), max_size=12))
def test_any_texts_alphabet_is_a_valid_setting(text):
    alphabet = alphabet_of("", [text])
    assert Settings(alphabet=alphabet).alphabet == alphabet
    assert bool(alphabet) != is_plain_english([text])


def test_letters_belong_in_either_case_and_shared_marks_to_their_scripts():
    german = parts_of("ASCII,ßäöü")
    assert [one for one in "öÖßéę的Ж" if belongs(one, german)] == ["ö", "Ö", "ß"]
    assert script_of("ー") == ""
    assert belongs("ー", parts_of("Katakana"))


@pytest.mark.parametrize("alphabet", ["Klingon", "abc", "ä!", None, 3])
def test_a_wrong_alphabet_is_refused(alphabet):
    with pytest.raises(SettingsError, match="alphabet must list"):
        Settings(alphabet=alphabet)
