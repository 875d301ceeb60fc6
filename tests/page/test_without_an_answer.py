"""Reading the live page where no extension answers, and what is kept of a run for a reload."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.jupyter import run_outputs
from display.client import Client, kernel

SET_UP = """from antigravity_kernel.jupyter import live_page, page_questions
page = live_page.LivePage(get_ipython())"""


@pytest.fixture(scope="module")
def running_kernel(tmp_path_factory):
    with kernel(tmp_path_factory.mktemp("kernel")) as started:
        Client(*started).run(SET_UP)
        yield started


def stamped(client, version=1):
    stamp = {"version": version, "client": client, "notebook": "n", "place": {}}
    return {"cellId": "cell", "antigravity": stamp | {"together": False, "askAgain": False}}


def test_only_a_page_with_this_extension_is_spoken_to(running_kernel):
    page = Client(*running_kernel)
    from_a_cell_s_metadata, newer = stamped("a guess"), stamped(page._session, version=2)
    for metadata in ({}, {"cellId": "cell"}, {"antigravity": 1}, from_a_cell_s_metadata, newer):
        page.run("assert page.read() is None", metadata=metadata)
    assert not page.count("comm_msg") and not page.outputs


def test_a_silent_page_can_be_interrupted_and_is_waited_for_once(running_kernel):
    page = Client(*running_kernel)
    request = page.start("page.read()", stamped(page._session))
    page.until(lambda: page.count("comm_msg"))
    page.manager.interrupt_kernel()
    page.finish(request, may_fail=True)
    assert page.count("error") == 1
    page = Client(*running_kernel)
    for seconds in (0.1, 3600):
        code = f"page_questions._PATIENCE_SECONDS = {seconds}\nassert page.read() is None"
        page.run(code, metadata=stamped(page._session))
    assert str(page.outputs).count("does not answer") == 2


def shown(messages):
    """As a page applies them."""
    outputs, clear_next = [], False
    for type, content in messages:
        if type == "update_display_data":
            same = [each for each in outputs if each[1]["transient"] == content["transient"]]
            for each in same:
                each[1] = content
        elif type == "clear_output":
            clear_next = content.get("wait")
            outputs = outputs if clear_next else []
        else:
            outputs, clear_next = [*([] if clear_next else outputs), [type, content]], False
    return outputs


DISPLAY = st.fixed_dictionaries(
    {"data": st.integers(), "transient": st.builds(dict, display_id=st.sampled_from("ab"))}
)
MESSAGE = st.one_of(
    st.tuples(st.sampled_from(["display_data", "update_display_data"]), DISPLAY),
    st.tuples(st.just("stream"), st.builds(dict, text=st.text(max_size=2), transient=st.none())),
    st.tuples(st.just("clear_output"), st.builds(dict, wait=st.booleans())),
)


@given(st.lists(MESSAGE, max_size=12), st.lists(MESSAGE, max_size=12))
def test_a_page_that_joins_a_run_ends_with_the_same_outputs(before, after):
    kept = run_outputs.RunOutputs()
    for message in before:
        kept.add(*message, size=1)
    sent = kept.messages() + [each for message in after for each in kept.add(*message, size=1)]
    assert shown((each["type"], each["content"]) for each in sent) == shown(before + after)


def test_what_is_kept_is_bounded_and_leaves_out_what_a_widget_took():
    kept = run_outputs.RunOutputs()
    for number in range(5):
        kept.add("stream", {"text": number}, run_outputs.MOST_BYTES // 3)
    kept.note_widget_update({"comm_id": "output", "data": {"state": {"msg_id": "request"}}})
    kept.add("clear_output", {}, 1)
    kept.note_widget_update({"comm_id": "output", "data": {"state": {"msg_id": ""}}})
    kept.add("stream", {"text": 5}, 1)
    assert [each["content"]["text"] for each in kept.messages()] == [3, 4, 5]
