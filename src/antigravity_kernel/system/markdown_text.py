"""Text from anywhere, made fit to stand in Markdown."""

import re


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def inert(text: str) -> str:
    """Markdown as it is, unless opening it would fetch an image or run HTML."""
    from markdown_it import MarkdownIt

    *tokens, last = MarkdownIt().parse(f"{text}\n\n<end>")
    # The marker stands alone only if the text closed every block that it opened.
    closed = last.type == "html_block" and last.content == "<end>"
    html = any("html" in each.type for token in tokens for each in (token, *(token.children or ())))
    # An image's address may be defined in another turn, so the syntax alone counts.
    fetches = re.search(r"!\[|\]\(\s*<?(?!http|#)", text)
    return text if closed and not (html or fetches) else fenced(text, "markdown")
