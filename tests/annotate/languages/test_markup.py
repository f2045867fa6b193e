"""Consent and instructions, as plain text and as Markdown."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.languages.markup import markdown_html
from tests.factories import make_study

TAGS = {"p", "br", "hr", "em", "strong", "a", "ul", "ol", "li", "blockquote"}
TAGS |= {f"h{level}" for level in range(2, 7)}
PIECES = ["<script>", "<img src=x>", "![a](https://a.example/i.png)", "[a](javascript:b)", "# "]
PIECES += ["[a](", "https://a.example", "data:text/html,", ")", '"', "<", ">", "\n", "*", "`", " "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_but_the_subset_comes_out(text):
    made = markdown_html(text)
    assert set(re.findall(r"</?(\w+)", made)) <= TAGS
    for address in re.findall(r'<a href="([^"]*)"', made):
        assert html.unescape(address).startswith(("http://", "https://", "mailto:"))


def test_headings_start_below_the_title_and_skip_no_level():
    assert markdown_html("# a\n\n#### b") == "<h2>a</h2>\n<h3>b</h3>\n"


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("markdown", "shown"),
    [(False, "<p># 2*3*4 &lt;b&gt;<br>- x</p>"), (True, "<h2>2<em>3</em>4 &lt;b&gt;</h2>")],
)
def test_a_text_is_plain_unless_the_study_asks_for_markdown(client, markdown, shown):
    study = make_study(consent="# 2*3*4 <b>\n- x", **({"markdown": True} if markdown else {}))
    assert shown in client.get(study.get_absolute_url()).text
