"""Commands that go on in the background."""

import psutil

from kernels import is_running, wait_for
from scripted import Call
from turns import seen, use


def background(line):
    return Call("run_command", CommandLine=line, Background=True)


def sleeper(nb, model, folder, name):
    """A job that has a child of its own. Returns that child."""
    use(nb, model, background(f"sleep 600 & echo $! > {name}; wait"))
    return psutil.Process(
        int(wait_for(lambda: (folder / name).exists() and (folder / name).read_text()))
    )


def test_a_job_asks_outlives_its_turn_and_is_read_later(nb, model, folder):
    line = (
        "echo ${GEMINI_API_KEY:-no key}; until [ -e go ]; do sleep 0.05; done; echo é >&2; exit 3"
    )
    (started,), execution = use(nb, model, background(line), answers=["y"])
    assert "job 1" in started and line in seen(execution) and "background" in seen(execution)
    wait_for(lambda: "running.\nno key" in nb.run("%agent jobs 1").text)
    assert use(nb, model, Call("read_job", job=1))[0] == ["Job 1: running.\nno key"]
    (folder / "go").touch()
    (ended, absent), _ = use(nb, model, Call("read_job", job=1, wait=30), Call("read_job", job=7))
    assert ended == "Job 1: ended with code 3.\né" and "no job" in absent

    flood = background("yes | head -c 3000000; echo last")
    (_, output), _ = use(nb, model, flood, Call("read_job", job=2, wait=30), answers=["y"])
    assert output.endswith("last") and "2,980,005 characters left out" in output


def test_jobs_are_stopped_with_their_children_and_die_with_the_kernel(nb, model, folder):
    nb.run("%agent allow run_command")
    first, second, third = (sleeper(nb, model, folder, name) for name in "abc")
    assert "stopped" in use(nb, model, Call("stop_job", job=1))[0][0]
    listing = nb.run("%agent jobs stop 2").text
    assert listing.count("stopped") == 2 and listing.count("running") == 1
    wait_for(lambda: not is_running(first) and not is_running(second))
    assert is_running(third)
    nb.process.kill()
    wait_for(lambda: not is_running(third))


def test_a_job_is_no_way_round_rules_hooks_or_the_sandbox(nb, model, folder):
    nb.run("""
        from antigravity_kernel import agent
        agent.allow("run_command", "touch *")
        agent.deny("run_command", "touch ruled*")
        agent.on("pre_tool")(lambda call: call.name != "run_command" or "hooked" not in str(call))
    """)
    lines = ["touch ruled", "touch hooked", "touch a; touch chained", "touch allowed"]
    use(nb, model, *map(background, lines), Call("read_job", job=1, wait=30), answers=["n"])
    nb.run("%agent set sandbox on")
    _, execution = use(nb, model, background("touch escaped"), answers=["n"])
    assert "leave the sandbox" in seen(execution)
    assert [file.name for file in folder.iterdir()] == ["allowed"]
    nb.run("%agent tools disable run_command")
    nb.run("What can you do now?")
    assert not {"run_command", "read_job", "stop_job"} & set(model.requests[-1].offered)
