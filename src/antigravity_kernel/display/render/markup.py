"""Turns, approvals and tables as static HTML, which also reads well without its style sheet."""

import base64
import re
from collections.abc import Collection, Sequence
from html.parser import HTMLParser

from ...core.events import Item, Notice, Sources, Text, Thought, ToolCall
from ...core.host import Approval
from ...core.turn import Turn
from ...values.content import Media, shorten
from . import highlight, markdown, plain, style
from .characters import escape, escape_code, one_line, reveal

Path = tuple[int, ...]  # an item's index, after those of the calls that it is nested in

# SVG is left out: it is a document that can hold script and links.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_LONGEST_DETAIL = 20_000
_LONGEST_RESULT = 4_000
_GLIMPSED_LINES, _GLIMPSED_COLUMNS = 6, 200
_SPELLED = re.compile("⟨[A-Za-z0-9+, ]{1,30}⟩")


def styled(html: str) -> str:
    return f'{style.STATIC}<div class="ag">{html}</div>'


def muted(text: str) -> str:
    return f'<div class="ag-dim"><small>{escape(text)}</small></div>' if text else ""


def items(shown: Sequence[Item], opened: Collection[Path] = (), path: Path = ()) -> str:
    pieces = []
    for index, each in enumerate(shown):
        after = shown[index + 1] if index + 1 < len(shown) else None
        if isinstance(each, Text) and isinstance(after, Notice):
            pieces.append(markdown.render(each.text, after.figures))
        else:
            pieces.append(item(each, opened, (*path, index)))
    return "".join(pieces)


def item(shown: Item, opened: Collection[Path] = (), path: Path = ()) -> str:
    """`opened` has the path of each fold that the user has open."""
    match shown:
        case Text(text):
            return markdown.render(text)
        case Thought(text):
            title = escape(plain.headline(shown))
            return _fold(title, markdown.render(text), path in opened)
        case ToolCall():
            # A live fold's title can only be plain text with a coloured mark, so this one is too.
            mark, _, rest = escape_code(plain.headline(shown)).partition(" ")
            title = f'<code><span class="ag-{shown.state}">{mark}</span> {rest}</code>'
            body = detail(shown) + items(shown.steps, opened, path) + result(shown)
            return _fold(title, body, path in opened) + glimpse(shown) + images(shown)
        case Notice(text, warning):
            return f'<p class="ag-warn">⚠ {escape(text)}</p>' if warning else muted(text)
        case Sources():
            return _sources(shown)


def detail(call: ToolCall) -> str:
    code = reveal(shorten(call.detail, _LONGEST_DETAIL))
    return highlight.block(code, call.language) if code else ""


def result(call: ToolCall) -> str:
    text = shorten(call.result, _LONGEST_RESULT) if call.for_user is None else call.for_user
    if not text:
        return ""
    if call.state == "denied":  # the reason is a sentence, and wraps
        return f"<p>{lines(text)}</p>"
    return muted("Result" if call.for_user is None else "Output") + highlight.block(text)


def glimpse(call: ToolCall) -> str:
    """The last lines of the code that is being written, or of what a running call has printed."""
    if call.state == "writing":
        text, language = call.detail, call.language
    elif call.state == "running":
        text, language = call.for_user or "", ""
    else:
        return ""
    last = text.rstrip().split("\n")[-_GLIMPSED_LINES:]
    code = highlight.block("\n".join(line[:_GLIMPSED_COLUMNS] for line in last), language)
    return f'<div class="ag-in">{code}</div>' if text.strip() else ""


def images(call: ToolCall) -> str:
    return "".join(map(_image, call.images))


def _image(image: Media) -> str:
    if image.mime_type not in _IMAGE_TYPES:
        return muted(f"A file of type {one_line(image.mime_type)} is not shown.")
    data = base64.b64encode(image.data).decode()
    return f'<p><img alt="Generated image" src="data:{image.mime_type};base64,{data}"></p>'


def _fold(title: str, body: str, opened: bool) -> str:
    return (
        f"<details{' open' if opened else ''}><summary>{title}</summary>"
        f'<div class="ag-in">{body}</div></details>'
    )


class _Links(HTMLParser):
    """Takes the text and address of each link in Google's suggestions, and nothing else."""

    def __init__(self) -> None:
        super().__init__()
        self.links: list[tuple[str, str]] = []
        self._url: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._url = dict(attrs).get("href")

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._url = None

    def handle_data(self, data: str) -> None:
        if self._url and data.strip():
            self.links.append((data, self._url))
            self._url = None


def link_rows(sources: Sources) -> list[tuple[str, list[tuple[str, str]]]]:
    suggestions = _Links()
    # Before Python 3.13, the parser raises on a marked section that it does not know.
    suggestions.feed(sources.suggestions.replace("<![", "&lt;!["))
    return [("Sources", list(sources.links)), ("Google Search", suggestions.links)]


def _sources(sources: Sources) -> str:
    html = ""
    for label, links in link_rows(sources):
        chips = (markdown.link(url, escape(one_line(title or url, 80))) for title, url in links)
        if row := " ".join(f'<span class="ag-chip">{chip}</span>' for chip in chips):
            html += f'<div><small><span class="ag-dim">{label}</span>&ensp;{row}</small></div>'
    return html


def approval(request: Approval) -> str:
    return approval_calls(request) + approval_notes(request.notes, request.always)


def approval_calls(request: Approval, with_details: bool = True) -> str:
    html = f"<p><b>{escape(reveal(request.title))}</b></p>"
    for call in request.calls if with_details else ():
        code = highlight.block(reveal(call.detail or call.summary), call.language)
        html += muted(" · ".join(filter(None, [reveal(call.name), plain.size(call.detail)])))
        html += _SPELLED.sub(r"<mark>\g<0></mark>", code)
    return f'{style.APPROVAL}<div class="ag ag-ask">{html}</div>'


def approval_notes(notes: Sequence[str], always: str) -> str:
    html = "".join(f"<p>{escape(reveal(note))}</p>" for note in notes)
    if always:
        html += muted(f"Always allow covers: {reveal(always)}")
    return f'<div class="ag">{html}</div>'


def history(turns: Sequence[Turn]) -> str:
    def one(turn: Turn) -> str:
        error = f'<p class="ag-failed">{lines(turn.error)}</p>' if turn.error else ""
        prompt = f"<blockquote><b>{lines(turn.prompt)}</b></blockquote>"
        return prompt + items(turn.items) + error + muted(plain.footer(turn))

    return styled("<br>".join(map(one, turns)))


def table(title: str, rows: Sequence[Sequence[str]], header: Sequence[str]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{lines(cell)}</{tag}>" for cell in cells) + "</tr>"

    caption = f"<p><b>{escape(title)}</b></p>" if title else ""
    head = f"<thead>{row('th', header)}</thead>" if header else ""
    body = "".join(row("td", cells) for cells in rows)
    return styled(f"{caption}<table>{head}<tbody>{body}</tbody></table>")


def note(text: str) -> str:
    return f'<div style="white-space:pre-wrap">{lines(text)}</div>'


def lines(text: str) -> str:
    return escape(text).replace("\n", "<br>")
