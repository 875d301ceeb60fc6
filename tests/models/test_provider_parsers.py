"""Properties of the parsers under the providers."""

import json
from itertools import groupby, pairwise

from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.errors import ModelError
from antigravity_kernel.models.providers.direct.backlog import joined
from antigravity_kernel.models.providers.direct.text_mending import LiveText, with_unopened_thought
from antigravity_kernel.models.providers.failures import Failure, Server
from antigravity_kernel.models.providers.sse import EventParser

PLACES = ["answer", "reasoning", "item a", "item b", "block 0", "block 1"]
cuts = st.lists(st.integers(0, 120), max_size=30)
lines = st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=12)


def pieces(whole, at):
    return [whole[start:end] for start, end in pairwise([0, *sorted(at), None])]


def parse(chunks):
    parser = EventParser()
    return [
        event for chunk in chunks for event in parser.feed(chunk)
    ] + parser.close(), parser.stray


@given(
    st.lists(st.lists(lines, min_size=1, max_size=3)),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    cuts,
)
def test_events_survive_any_line_end_and_any_cut(events, end, encoding, at):
    stream = "".join(
        f": ping{end}event: x{end}" + "".join(f"data: {line}{end}" for line in event) + end
        for event in events
    )
    expected = ["\n".join(event).encode() for event in events]
    assert parse(pieces(stream.encode(encoding), at)) == (expected, [])


@given(st.lists(st.sampled_from([b"data:", b" ", b"\r", b"\n", b":", b"{", b"\xff"])), cuts)
def test_cuts_never_change_what_is_parsed(tokens, at):
    assert parse(pieces(b"".join(tokens), at)) == parse([b"".join(tokens)])


@given(st.lists(st.sampled_from(["</think>", "<", "</t", "<thi", " ", "a"])), cuts)
def test_reasoning_with_no_opening_tag_ends_at_the_closing_one_however_it_is_cut(tokens, at):
    text, heard = "".join(tokens), {True: [], False: []}
    live = LiveText(lambda piece, thought: heard[thought].append(piece), in_thought=True)
    for piece in pieces(text, at):
        live.feed(piece, False)
    live.close()
    thought, closed, answer = text.partition("</think>")
    assert ("".join(heard[True]), "".join(heard[False])) == (thought, answer.lstrip())
    parts = with_unopened_thought(({"text": text},))
    assert "".join(p["text"] for p in parts if not p.get("thought")) == (
        live.answer if closed else text
    )


def event_for(place, text):
    return {
        "answer": {"choices": [{"delta": {"content": text}}]},
        "reasoning": {"choices": [{"delta": {"reasoning": text}}]},
        "item a": {"type": "response.output_text.delta", "item_id": "a", "delta": text},
        "item b": {"type": "response.output_text.delta", "item_id": "b", "delta": text},
        "block 0": {"type": "content_block_delta", "index": 0, "delta": text_delta(text)},
        "block 1": {"type": "content_block_delta", "index": 1, "delta": text_delta(text)},
    }[place]


def text_delta(text):
    return {"type": "text_delta", "text": text}


@given(st.lists(st.sampled_from(PLACES), min_size=20))
def test_joining_a_backlog_keeps_each_text_in_its_place_and_order(places):
    said = [(place, f"{number} ") for number, place in enumerate(places)]
    expected = []
    for place, run in groupby(said, key=lambda pair: pair[0]):
        texts = [text for _, text in run]
        texts = texts if place == "reasoning" else ["".join(texts)]
        expected += [event_for(place, text) for text in texts]
    assert joined([event_for(*pair) for pair in said]) == expected


bodies = st.recursive(
    st.none() | st.integers() | st.text() | st.just("bad key-12345678 here"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "message", "detail", "metadata", "raw"]), inner)
    ),
)


@given(st.integers(300, 599), bodies, st.text())
def test_any_error_body_gives_one_short_line_without_the_key(status, body, wait):
    service = Server("localhost", "m", "KEY", "URL")
    raw = json.dumps(body).encode()
    error = Failure.in_response(status, {"retry-after": wait}, raw, ["key-12345678"]).error(service)
    assert isinstance(error, ModelError)
    assert len(str(error)) < 500
    assert "key-12345678" not in str(error)
    assert "\n" not in str(error)
