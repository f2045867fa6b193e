"""The subset of Markdown for consent and instructions. It has no HTML and no images."""

from markdown_it import MarkdownIt

_RULES = (
    *("heading", "lheading", "list", "blockquote", "hr"),
    *("emphasis", "link", "autolink", "linkify", "newline", "escape"),
)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("https://", "http://", "mailto:"))


_MARKDOWN = _Markdown("zero", {"breaks": True, "linkify": True}).enable(_RULES)


def markdown_html(text: str) -> str:
    tokens = _MARKDOWN.parse(text)
    headings = [token for token in tokens if token.type.startswith("heading")]
    # The page has the first level, and a screen reader expects no level to be skipped.
    levels = sorted({token.tag for token in headings})
    for token in headings:
        token.tag = f"h{min(levels.index(token.tag) + 2, 6)}"
    for token in (child for block in tokens for child in block.children or ()):
        if token.type == "link_open":  # so that reading it does not take people out of the study
            token.attrs |= {"target": "_blank", "rel": "noreferrer"}
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
