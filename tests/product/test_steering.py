"""Settings, instructions, models, hooks, questions, budgets, compaction and subagents."""

import json
import threading

import pytest

from kernels import result, typed
from scripted import Call, Stall, Status, Tokens

IMPORTS = "from antigravity_kernel import *\n"
ASK = "Please do the next thing"


def test_instructions_are_added_replaced_and_read_from_the_workspace(nb, model, folder):
    (folder / "AGENTS.md").write_bytes("\ufeffPrices are in €.\r\n".encode())
    for _ in range(2):
        nb.run("%agent instructions Don't round {anything}.")
    nb.run(ASK)
    system = model.requests[-1].system
    assert (
        system.count("Don't round {anything}.") == 1
        and "\nPrices are in €." in system
        and "run_python" in system
    )
    nb.run("%agent instructions --replace You are a pirate.\n%agent set behaviour autonomous")
    nb.run(ASK)
    request = model.requests[-1]
    assert (
        request.system.startswith("You are a pirate.")
        and "You are Antigravity" not in request.system
    )
    assert "ask_question" not in request.tools and len(request.prompts) == 2


def test_the_model_and_its_provider_change_mid_conversation(start, model):
    nb = start(OPENAI_BASE_URL=f"{model.url}/v1", OPENAI_API_KEY=model.key)
    assert "gemini-3.8-pro" in nb.run("%agent models").text
    changes = [
        "set thinking high",
        "model openai:scripted",
        "set openai_api responses",
        "model gemini-3.8-pro",
    ]
    for change in changes:
        nb.run(f"%agent {change}")
        model.script(Call("read_notebook"), "Done.")
        nb.run(ASK)
    assert [request.wire for request in model.requests[::2]] == [
        "gemini",
        "chat",
        "responses",
        "gemini",
    ]
    assert len(model.requests[-1].prompts) == 4 and not model.refused
    assert (
        model.requests[0].body["generationConfig"]["thinkingConfig"]["thinkingLevel"].lower()
        == "high"
    )


def test_lightweight_mode_sends_little(nb, model):
    nb.run(IMPORTS + "%agent set lightweight on\n@tool\ndef price(item: str): pass")
    nb.run(ASK)
    sent = model.requests[-1]
    assert "price(item: str)" in sent.system and not sent.tools and len(sent.raw) < 2000


def test_settings_come_from_files_the_environment_and_the_cell(start, model, folder, tmp_path):
    for place, name, text in [
        (
            "home/config",
            "jupyter_config.json",
            json.dumps({"Antigravity": {"retries": 7, "deny": ["run_command"]}}),
        ),
        (
            "home/ipython/profile_default",
            "ipython_config.py",
            "c.Antigravity.thinking = 'low'\nc.Antigravity.max_steps = 5",
        ),
        (folder, "jupyter_config.json", json.dumps({"Antigravity": {"policy": "allow-all"}})),
    ]:
        (tmp_path / place).mkdir(parents=True, exist_ok=True)
        (tmp_path / place / name).write_text(text)
    nb = start(ANTIGRAVITY_MAX_STEPS="9")
    nb.run(IMPORTS + "settings = agent.settings")
    assert nb.value(
        "(settings.retries, settings.thinking, settings.max_steps, settings.policy)"
    ) == (7, "low", 9, "default")
    assert "jupyter_config.json" in nb.run("%agent policy").text
    assert "minimal, low, medium, high" in nb.attempt("%agent set thinking hard").error
    assert "whole number" in nb.attempt("settings.retries = -1").error
    assert "Did you mean 'thinking'" in nb.attempt("settings.thinkng = 'high'").error
    assert nb.value("(settings.retries, settings.thinking)") == (7, "low")
    nb.restart(ANTIGRAVITY_REPLAY="sometimes")
    assert "ANTIGRAVITY_REPLAY" in nb.attempt(ASK).error
    assert nb.run("1 + 1").text == "2"


def test_hooks_see_and_steer_a_turn(nb, model):
    nb.run(
        IMPORTS
        + """
seen = []
@tool
def broken(): raise ValueError("no")
for event in "session_start", "session_end", "post_turn":
    agent.on(event)(lambda event=event: None)
agent.on("session_start")(lambda: seen.append("start"))
agent.on("session_end")(lambda: seen.append("end"))
@agent.on("post_turn")
async def after(turn, context: Context): seen.append(turn.answer)
@agent.on("pre_turn")
def screen(prompt): return Deny("Not that.") if "forbidden" in prompt else prompt + "!"
@agent.on("pre_tool")
def rewrite(call):
    if call.name == "run_command": return {"CommandLine": "echo rewritten"}
    if call.name == "read_notebook": raise RuntimeError("oops")
@agent.on("post_tool")
def shout(call): return call.result.upper()
@agent.on("tool_error")
def fallback(call, error): return f"fallback for {error}"
@agent.on("stop")
def again(answer): return "Check it." if answer == "First try." else None"""
    )
    model.script(
        [Call("run_command", CommandLine="rm -r data"), Call("read_notebook"), Call("broken")],
        "First try.",
        "Checked.",
    )
    execution = nb.run(ASK, answers=["y"])
    assert "echo rewritten" in execution.text + execution.asked[0]
    results = [result(model.requests[1], n) for n in range(3)]
    assert "REWRITTEN" in results[0] and "denied" in results[1] and results[2] == "FALLBACK FOR NO"
    assert typed(model.requests[-1]) == [ASK + "!", "Check it."]
    assert "Not that." in nb.attempt("Do the forbidden thing now").error and model.count == 3
    nb.run("%agent hooks remove screen\n%agent reset")
    assert nb.value("seen") == ["start", "Checked.", "end"]
    assert "pre_tool" in nb.attempt("agent.on('before_tool')").error


def test_questions_are_answered_by_the_user_a_replay_or_a_hook(nb, model):
    question = Call(
        "ask_question", questions=[{"question": "Which year?", "options": ["2025", "2026"]}]
    )
    model.script(question, "Fine.")
    nb.run(ASK, answers=["2"])
    assert result(model.requests[-1]) == "Which year? 2026"
    nb.restart()
    nb.run_all()
    assert model.count == 2
    nb.run(IMPORTS + "agent.on('question')(lambda questions: [q.options[0] for q in questions]);")
    model.script(question, "Fine.")
    nb.run(ASK)
    assert result(model.requests[-1]) == "Which year? 2025"


def test_budgets_fail_the_cell_and_can_be_raised(nb, model):
    model.respond = lambda request: [Call("read_notebook"), Tokens(100, 10, cached=40)]
    for limit, requests in (("model_calls=2", 2), ("tool_calls=2", 3), ("total_tokens=300", 3)):
        nb.run(f"%agent budget off {limit}")
        before = model.count
        assert f"The budget {limit} is spent" in nb.attempt(ASK).error
        assert model.count - before == requests
    nb.run("%agent budget off\n%agent set max_steps 4")
    assert "max_steps" in nb.attempt(ASK).error and model.count == 12
    assert "model_calls" in nb.attempt("%agent budget calls=3").error
    usage = nb.run("%agent usage").text
    assert "1,200" in usage and "480" in usage and not model.refused


def test_a_long_conversation_is_compacted_and_still_replays(nb, model):
    summarising = lambda request: "Summarise this conversation" in request.system  # noqa: E731
    model.respond = lambda request: "THE SUMMARY" if summarising(request) else "word " * 600
    nb.run(
        IMPORTS + "%agent set lightweight on\n%agent set context_window 4000\n"
        "agent.on('compaction')(print);"
    )
    executions = [nb.run(f"What is question number {n}?", f"prompt-{n}") for n in range(6)]
    assert any("summarised" in each.text and "THE SUMMARY" in each.text for each in executions)
    last = model.requests[-1]
    assert (
        "THE SUMMARY" in last.prompts[0] and "number 0" not in last.text and len(last.raw) < 12_000
    )
    asked = model.count
    nb.restart()
    nb.run_all()
    assert model.count == asked
    nb.run("What is question number 1?", "prompt-1")
    assert len(model.requests[-1].prompts) == 2 and "THE SUMMARY" not in model.requests[-1].text
    model.script(Status.context_too_long())
    nb.run("What overflows the window?", deletedCells=[f"prompt-{n}" for n in range(2, 6)])
    assert typed(model.requests[-1])[1:] == ["What overflows the window?"]


def test_subagents_run_at_once_under_the_same_policy_to_a_bounded_depth(nb, model, folder):
    both = threading.Event()  # the buyer is answered only while the other is at work too

    def respond(request):
        task = typed(request)[-1]
        if task == "run it":
            both.set()
        if request.results:
            return " & ".join(result(request, n) for n in range(len(request.results)))
        return {
            ASK: [
                Call("delegate", task="price it", agent="buyer"),
                Call("delegate", task="go deeper"),
            ],
            "price it": [Stall(both), Call("price")],
            "go deeper": Call("delegate", task="run it"),
            "run it": Call("run_command", CommandLine="touch made"),
        }[task]

    model.respond = respond
    nb.run(
        IMPORTS
        + """
def price(): return "three euros"
agent.subagent("buyer", instructions="You buy.", tools=[price], model="gemini-3.8-pro")"""
    )
    execution = nb.run(ASK, answers=["n"])
    assert (
        "three euros & The user denied this call." in execution.text
        and not (folder / "made").exists()
    )
    by_task = {typed(request)[-1]: request for request in model.requests}
    buyer = by_task["price it"]
    assert (
        list(buyer.tools) == ["price"]
        and buyer.model == "gemini-3.8-pro"
        and "You buy." in buyer.system
    )
    assert "delegate" not in by_task["run it"].offered and "price" not in by_task[ASK].tools
    assert "buyer" in nb.run("%agent usage").text
    nb.run("%agent budget model_calls=2")
    assert nb.attempt(ASK).error.startswith("BudgetError")


def test_logs_and_spans_tell_what_happened(nb, model):
    pytest.importorskip("opentelemetry.sdk")
    nb.run("""
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider, export
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        spans, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(export.SimpleSpanProcessor(spans))
        trace.set_tracer_provider(provider)
    """)
    model.script(Status(503, "Overloaded."), Call("read_notebook"), "Done.")
    nb.run(ASK)
    chat = "chat gemini-3.8-flash"
    assert nb.value("[s.name for s in spans.get_finished_spans()]") == [
        chat,
        "execute_tool read_notebook",
        chat,
        "invoke_agent antigravity",
    ]
    assert "Overloaded" in nb.run("%agent log").text


def test_plan_asks_for_a_plan_first(nb, model):
    nb.run("/plan clean the data")
    assert "Do not carry this out yet" in model.requests[-1].prompt
