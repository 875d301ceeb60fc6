"""The agent's code cannot end the kernel, undo spares later work, and what is deleted is freed."""

from kernels import result, wait_for
from scripted import Call

SETUP = """
    import asyncio, gc, os, sys, weakref
    import numpy as np, pandas as pd
    from antigravity_kernel import agent, tool
    agent.allow("run_python")
"""


def python(code):
    return Call("run_python", code=code)


def turn(nb, model, *calls, prompt="Please do the work"):
    model.script(*calls, "Done.")
    nb.run(prompt)
    return result(model.requests[-1]) if calls else None


def test_no_way_of_exiting_ends_the_kernel_for_the_agent(nb, model):
    nb.run(SETUP)
    nb.run("""
        def leave(): quit()
        @tool
        async def leave_later():
            await asyncio.sleep(0)
            exit()
    """)
    for way in (
        "exit()",
        "quit(1)",
        "exit",
        "leave()",
        "get_ipython().ask_exit()",
        "get_ipython().kernel.do_shutdown(True)",
        "os._exit(0)",
        "await asyncio.sleep(0); exit()",
        "from concurrent.futures import ThreadPoolExecutor as P; P().submit(leave).result()",
    ):
        said = turn(nb, model, python(f"print('before')\n{way}\nran_on = True"))
        assert said.startswith("before") and "SystemExit" in said, way
        assert "error" in model.requests[-1].results[0][1]
    for prompt in ("Please use the tool", "await agent.chat_async('Use it')"):
        assert "SystemExit" in turn(nb, model, Call("leave_later"), prompt=prompt)
        in_a_task = python("await asyncio.gather(leave_later())\nran_on = True")
        assert "SystemExit" in turn(nb, model, in_a_task, prompt=prompt)
    nb.run("agent.on('post_turn')(leave)\nalarm = agent.trigger(lambda: leave())")
    turn(nb, model)
    nb.value("alarm.fire()")
    wait_for(lambda: nb.value("any('SystemExit' in each.error for each in alarm.firings)"))
    assert nb.value("'ran_on' in globals(), get_ipython().exit_now".join("()")) == (False, False)

    nb.run("exit()")  # the user's own still works
    wait_for(lambda: not nb.manager.is_alive())


def test_undo_takes_back_changes_in_place_and_spares_later_work(nb, model):
    nb.run(SETUP)
    nb.run("""
        df = raw = pd.DataFrame({"a": [1, None], "b": [3, 4]})
        xs, log = [2, 1], []
        def tidy(items): items.sort()
        @tool
        def note(text: str): log.append(text)
    """)
    turn(
        nb,
        model,
        python("df['b'] = 0; df = df.dropna()"),
        python("clean = df.copy(); tidy(xs); 1 / 0"),
        Call("note", text="seen"),
        Call("delegate", task="Add one"),
        python("xs += [3]"),
        "Added.",
    )
    turn(nb, model, Call("set_result", value="second"), prompt="%%agent --to xs\nName it")
    nb.run("clean['label'] = 'mine'")
    assert "Put back as they were: xs." in nb.run("%agent undo").text
    assert nb.value("xs") == [1, 2, 3]
    said = nb.run("%agent undo").text
    assert "Put back as they were: df, log, raw, xs." in said and "since: clean." in said
    now = nb.value("(df is raw, df.b.tolist(), xs, log, clean.label.tolist())")
    assert now == (True, [3, 4], [2, 1], [], ["mine"])

    nb.run("%agent confirm run_python")
    model.script(python("tidy(xs); df.pop('b')"), "Done.")
    asked = nb.run("Please tidy up", answers=["n"])
    assert "Changes in place: df, raw, xs" in asked.text + asked.asked[0]


def test_what_the_user_deletes_is_freed_without_a_collection(nb, model, folder):
    nb.run(SETUP)
    nb.run("""
        gc.disable()
        sys.made = []
        def make():
            frame = pd.DataFrame({"a": [1.0, 2.0]})
            sys.made.append(weakref.ref(frame))
            return frame
        @tool
        def fail(frame: pd.DataFrame): frame.missing
    """)
    alive = "sum(each() is not None for each in __import__('sys').made)"
    for prompt, replies in (
        ("Please look at @df", ["Done."]),
        ("agent.chat('Look', df);", [python("1 / 0"), Call("fail", frame="df"), "Done."]),
        ("await agent.chat_async('Look', df);", [python("df.missing"), "Done."]),
        ("agent.ask('Look', df);", ["Done."]),
        ("agent.map('Look at {}', df);", ["Done.", "Done."]),
    ):
        nb.run("df = make()")
        model.script(*replies)
        nb.run(prompt)
        nb.run("del df")
        assert nb.value(alive) == 0, prompt

    nb.run("df = make()")
    model.script(
        python("def f(x): open('started', 'w'); __import__('time').sleep(60)\nn = 1; f(df)")
    )
    running = nb.start("Please do the slow thing")
    nb.finish(running, until=(folder / "started").exists)
    nb.interrupt()
    nb.finish(running)
    assert "Removed: f, n." in nb.run("%agent undo").text
    nb.run("del df")
    assert nb.value(alive) == 0

    for calls, deletion in (
        ([python("df = make(); tmp = make(); tmp")], "del df, tmp"),
        ([python("df['b'] = 1")], "df = None"),
        ([python("df = [make()]")], "del df"),
        ([python("def f(x): x.missing\nf(df)")], "del df"),
        ([Call("fail", frame="df"), Call("describe_variable", name="df")], "del df"),
        ([python("del df")], "%reset -f"),
    ):
        nb.run("df = make()")
        turn(nb, model, *calls)
        assert nb.value(alive)
        nb.run(deletion)
        assert nb.value(alive) == 0, calls
