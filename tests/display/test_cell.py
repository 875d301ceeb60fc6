"""The notebook's view in a real kernel, as a front end receives it."""

import pytest

from display.client import VIEW, Client, kernel


@pytest.fixture(scope="module")
def running_kernel(tmp_path_factory):
    with kernel(tmp_path_factory.mktemp("kernel")) as started:
        yield started


@pytest.fixture
def connect(running_kernel):
    return lambda widgets: Client(*running_kernel, widgets)


@pytest.fixture
def page(connect):
    return connect("drawn")


def test_a_quick_turn_is_one_marked_message_and_no_widget(page):
    page.run("play(Thought('Hm'), ToolCall('a', 'f', state='done'), lambda: 1, Text('**Hi**'))")
    assert (page.count("display_data"), page.count("update_display_data")) == (1, 0)
    assert page.count("comm_open") == 0
    (output,) = page.outputs
    assert "<strong>Hi</strong>" in output["data"]["text/html"]
    assert output["data"]["text/plain"].startswith("Thought  Hm\n✓ f\n**Hi**\nscripted · 1,234 tok")
    assert "antigravity" in output["metadata"]


def test_stop_keeps_the_partial_answer_and_closes_every_widget(page):
    request = page.start("play(Text('So far'), 60)")
    page.sees("So far")
    page.click("Stop")
    page.finish(request)
    assert "So far" in page.text and "stopped" in page.text
    assert VIEW not in page.outputs[0]["data"] and page.widgets == {}


def test_stop_arrives_while_a_tool_has_the_thread(page):
    code = "def tool(stopped):\n  while not stopped: time.sleep(0.01)\n"
    request = page.start(code + "play(ToolCall('a', 'slow', state='running'), tool)")
    page.sees("slow  running")
    page.click("Stop")
    page.finish(request)
    assert "stopped" in page.text


def test_a_click_overtakes_queued_cells_which_keep_their_order(page):
    page.start("order = [0]; play(approval()); order.append(1)")
    page.start("order.append(2)")
    allow = page.find(description="Allow")
    last = page.start("order.append(3)")
    page.click(widget=allow)
    page.finish(last)
    assert page.value("order") == [0, 1, 2, 3]
    assert page.decisions() == [("allow", "", None)]


def test_clicks_arrive_while_an_async_tool_runs_the_kernels_loop(page):
    code = """
import asyncio, nest_asyncio2
async def wait(stopped):
    while not stopped: await asyncio.sleep(0.01)
def tool(stopped):
    nest_asyncio2.apply()
    asyncio.get_event_loop().run_until_complete(wait(stopped))
play(tool)"""
    page.start(code)
    stop = page.find(description="Stop")
    queued = page.start("print('next')")
    page.click(widget=stop)
    page.finish(queued)
    assert page.text.index("stopped") < page.text.index("next")


def test_a_double_click_answers_one_question(page):
    request = page.start("play(approval('first'), approval('second'))")
    allow = page.find(description="Allow")
    page.click(widget=allow)
    page.click(widget=allow)
    page.sees("second")
    page.click(widget=allow)
    page.set(page.find(_model_name="TextModel"), value=" too risky ")
    page.click("Deny")
    page.finish(request)
    assert page.decisions() == [("allow", "", None), ("deny", "too risky", None)]


def test_a_click_after_stop_allows_nothing_and_prints_nothing(page):
    request = page.start("play(approval())")
    allow = page.find(description="Allow")
    page.click("Stop")
    page.click(widget=allow)
    page.finish(request)
    page.click(widget=allow)
    page.run("pass")
    assert page.decisions() == []
    assert page.count("stream") == 0


def test_code_can_be_edited_before_it_is_always_allowed(page):
    request = page.start("play(approval('x = 1', editable=True, always='all of run_python'))")
    page.sees("Always allow covers: all of run_python")
    page.click("Edit")
    page.set(page.find(_model_name="TextareaModel", value="x = 1"), value="x = 2")
    page.click("Always allow")
    page.finish(request)
    assert page.decisions() == [("always", "", "x = 2")]


def test_an_interrupt_withdraws_the_question_and_restores_the_kernel(page):
    state = "[repr(k.shell_stream._recv_callback), sorted(vars(k.shell_stream))]"
    page.run("k = get_ipython().kernel")
    before = page.value(state)
    request = page.start("play(approval())")
    page.find(description="Allow")
    page.manager.interrupt_kernel()
    page.finish(request)
    assert page.widgets == {} and page.value(state) == before


def test_a_page_that_went_away_is_not_waited_for(page):
    patience = (
        "import antigravity_kernel.display.widgets.visibility as v; v._LOADING_SECONDS = 0.3\n"
    )
    request = page.start(patience + "play(approval())")
    page.find(description="Allow")
    page.go_away()
    page.send("kernel_info_request", {}, session="the page, reloaded")
    page.finish(request)
    assert page.decisions() == [] and not page.prompts and "stopped" in page.text


@pytest.mark.parametrize("widgets", ["drawn", "refused"])
@pytest.mark.parametrize(
    "successor", [{"cellId": "asks"}, {"cellId": "other", "deletedCells": ["asks"]}]
)
def test_a_cell_that_is_replaced_drops_its_queue_but_not_its_successors(
    connect, widgets, successor
):
    page = connect(widgets)
    page.start("ran = []; play(approval()); 1 / 0", {"cellId": "asks"}, stop_on_error=True)
    page.start("ran.append('queued')")
    page.until(lambda: page.prompts or "Run this command?" in page.text)
    page.start("ran.append('successor')", successor)
    page.finish(page.start("ran.append('after')"), may_fail=True)
    assert page.value("ran") == ["successor", "after"] and page.decisions() == []


def test_a_cell_that_was_cut_and_pasted_is_not_taken_for_deleted(page):
    page.start("play(approval())", {"cellId": "moved", "deletedCells": ["moved"]})
    last = page.start("pass", {"cellId": "next", "deletedCells": ["moved"]})
    page.click("Allow")
    page.finish(last)
    assert page.decisions() == [("allow", "", None)]


def test_a_cell_that_awaits_can_ask_but_a_task_that_outlives_it_cannot(page):
    request = page.start("""import asyncio
async def later(): play(approval())
await asyncio.create_task(later())
in_task = list(answers)
play(approval())""")
    page.click("Allow")
    page.finish(request)
    assert page.value("in_task") == [None] and page.decisions() == [("allow", "", None)]


@pytest.mark.parametrize("widgets", ["refused", "ignored"])
def test_without_widgets_text_streams_and_the_keyboard_answers(connect, widgets):
    page = connect(widgets)
    request = page.start("play(Text('One.'), 0.2, Text(' Two.'), approval('rm x'), Text('Three.'))")
    page.until(lambda: page.prompts)
    page.sees("One. Two.")
    page.sees("rm x")
    assert page.type_in("").startswith("Run this command?")
    page.type_in("no keep it")
    page.finish(request)
    assert page.decisions() == [("deny", "keep it", None)]
    assert page.text.index("Two.") < page.text.index("rm x") < page.text.index("Three.")


def test_under_capture_the_prompt_itself_has_the_command(page):
    request = page.start("%%capture\nplay(approval('rm x'))")
    assert "│ rm x" in page.type_in("y")
    page.finish(request)
    assert page.outputs == []


def test_a_turn_on_the_users_own_thread_does_not_wait_for_an_answer(page):
    page.run("""import threading
thread = threading.Thread(target=play, args=[approval()])
thread.start(); thread.join()""")
    assert page.decisions() == [None] and not page.prompts


def test_a_turn_that_outlives_its_cell_leaves_the_kernel_listening(page):
    page.run("view = display.view_for(get_ipython()); time.sleep(0.15); view.tick()")
    assert page.widgets and page.value("1 + 1") == 2
    page.run("view.close(Turn('', (Text('Late'),)))")
    assert page.text.strip() == "Late" and page.widgets == {}


def test_a_card_of_ones_own_gets_its_password_and_click_while_the_cell_runs(page):
    request = page.start("""import threading, ipywidgets, IPython
from antigravity_kernel.jupyter.clicks import Clicks
key, save, clicked = ipywidgets.Password(), ipywidgets.Button(description='Save'), threading.Event()
save.on_click(lambda _: clicked.set())
with Clicks(get_ipython().kernel) as clicks:
    clicks.watch(key, save)
    IPython.display.display(key, save)
    get_ipython().run_cell('pass')
    clicked.wait(30)
print('got', key.value)""")
    page.set(page.find(_model_name="PasswordModel"), value="typed")
    page.click("Save")
    page.finish(request)
    assert "got typed" in page.text


def test_headless_nothing_waits_and_nothing_is_live(page):
    page.run("play(Text('A'), 0.3, approval(), Text('B'))", metadata={}, stdin=False)
    assert [page.count(kind) for kind in ("display_data", "comm_open")] == [1, 0]
    assert page.decisions() == [None]


@pytest.mark.parametrize(("pause", "stdin"), [(0, True), (0.3, True), (0, False)])
def test_the_turn_goes_on_below_what_a_tool_prints(page, pause, stdin):
    code = f"""play(Text('before'), ToolCall('a', 'f', state='running'), {pause},
        lambda: print('printed'), ToolCall('a', 'f', state='done'), Text('after'), {pause})"""
    page.run(code, stdin=stdin)
    assert page.text.index("before") < page.text.index("printed") < page.text.index("after")
    assert "✓ f" in page.outputs[0]["data"]["text/plain"] and "running" not in page.text
    assert page.widgets == {}


def test_a_tool_that_clears_the_output_does_not_lose_the_turn(page):
    code = """from IPython.display import clear_output
play(Text('before'), ToolCall('a', 'f'), 0.2,
    lambda: (clear_output(), print('frame')), Text('after'))"""
    page.run(code)
    assert page.text.index("frame") < page.text.index("before") < page.text.index("after")


@pytest.mark.parametrize("widgets", ["drawn", "refused"])
def test_retracted_text_disappears_and_a_wait_counts_down(connect, widgets):
    page = connect(widgets)
    request = page.start("""lost = 'A lost paragraph.\\n\\n' * 300
play(Text('Kept. '), *chunks(lost, 2000, 0.2), Retracted(len(lost)), Waiting('Busy', 30), 60)""")
    page.sees("A lost paragraph")
    page.sees("Busy. Trying again in 29 s")
    assert "lost" not in page.text and "Kept." in page.text
    page.manager.interrupt_kernel()
    page.finish(request)


def test_a_fold_is_filled_when_opened_and_stays_open(page):
    request = page.start("""play(ToolCall('d', 'delegate', state='running'),
        Nested('d', ToolCall('e', 'view_file', summary='a.csv', state='done')), 60)""")
    page.sees("1 step")
    assert "a.csv" not in page.text
    page.set(page.find(_model_name="AccordionModel"), selected_index=0)
    page.sees("a.csv")
    page.click("Stop")
    page.finish(request)
    assert page.outputs[0]["data"]["text/html"].count("<details open>") == 1


SENTENCE = "The **west** grew by 4% in the spring, and the east by less. "
ANSWERS = {
    "paragraphs": (SENTENCE * 5 + "\n\n") * 330,
    "one paragraph": SENTENCE * 1650,
    "code": "```python\n" + "total = sum(row['west'] for row in rows)  # spring\n" * 2000 + "```",
    "table": "| region | growth |\n|---|--:|\n" + "| The west | 4.25 |\n" * 5000,
    "list": f"- {SENTENCE}\n" * 1600,
}


@pytest.mark.parametrize(
    ("kind", "widgets"),
    [*((kind, "drawn") for kind in ANSWERS), ("paragraphs", "refused"), ("code", "refused")],
)
def test_a_long_slow_answer_costs_under_ten_times_its_size(connect, kind, widgets):
    page, answer = connect(widgets), ANSWERS[kind]
    page.run(f"answer = {answer!r}")
    page.messages.clear()
    page.run("slowly(answer, seconds=300)")
    assert page.count("comm_msg") + page.count("update_display_data") > 10
    assert page.bytes < 10 * len(answer)
    assert page.text.count("west") == answer.count("west")


def test_live_turns_leave_nothing_behind(page):
    count = """(gc.collect(), len(get_ipython().kernel.comm_manager.comms),
        sum(isinstance(each, ipywidgets.Widget) for each in gc.get_objects()))[1:]"""
    page.run("import gc, ipywidgets")
    before = page.value(count)
    page.run("for _ in range(20): slowly('Hello there', seconds=1)")
    assert page.count("comm_open") > 100 and page.widgets == {}
    assert page.value(count) <= before


@pytest.mark.parametrize(
    ("metadata", "stdin", "expected"),
    [
        ({"cellId": "c1", "deletedCells": ["c0"]}, True, (False, "c1", True, ("c0",), False)),
        ({}, False, (True, None, True, (), False)),
        ({}, True, (False, None, True, (), True)),
        (
            {"cellId": "vscode-notebook-cell:/a.ipynb#W0sZmlsZQ%3D%3D"},
            True,
            (False, "vscode-notebook-cell:/a.ipynb#W0sZmlsZQ%3D%3D", False, (), False),
        ),
        ({"colab": {"cell_id": "x1"}}, True, (False, "x1", True, (), False)),
    ],
    ids=["lab", "nbclient", "console", "vscode", "colab"],
)
def test_front_ends_are_told_apart(page, metadata, stdin, expected):
    code = "tuple(vars(front_end(get_ipython())).values())[:5]"
    assert page.value(code, metadata=metadata, stdin=stdin) == expected


def test_reports_are_escaped_and_marked(page):
    page.run("""display.show_table('<i>', [['<b>', '\\x1b]0;x']], ['a', 'b'])
display.show_note('<u>')
display.show_turns([Turn('<s>', (Text('Yes'),), error='<q>')])""")
    for output, tag in zip(page.outputs, ["<i>", "<u>", "<s>"], strict=True):
        assert tag not in output["data"]["text/html"] and tag in output["data"]["text/plain"]
        assert "\x1b" not in output["data"]["text/plain"] and "antigravity" in output["metadata"]


@pytest.mark.parametrize("stdin", [True, False])
def test_progress_is_one_output_however_often_it_is_updated(page, stdin):
    code = """with display.Progress(get_ipython(), 'Rows', 50_000) as progress:
    time.sleep(0.3)
    for done in range(50_000): progress.update(done + 1, '2 failed')"""
    page.run(code, stdin=stdin)
    assert page.text == "Rows · 50,000 of 50,000 · 2 failed"
    assert page.count("update_display_data") < 100 if stdin else len(page.messages) < 6
