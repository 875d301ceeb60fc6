"""Seeded faults against real kernels and the real harness.

    python tests/fault_run.py --turns 1000 --seed 1

The seed fixes each turn's replies, its faults and when they are due. Where in the kernel's work a
signal lands is up to the machine.
"""

import argparse
import json
import queue
import random
import re
import signal
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from kernels import Kernel, environment, is_running, wait_for
from scripted import Blocked, Call, Chunks, Cut, Empty, Finish, Raw, ScriptedModel, Stall, Status
from scripted import Think as Thought

HANG_SECONDS = 90
SETUP = """
import asyncio, threading, time
from antigravity_kernel import agent, tool
work = ["a day's work"]
def mark(name):
    with open("ran", "a") as file:
        file.write(name + "\\n")
@tool
def plain(name: str): mark(name); time.sleep(0.02)
@tool
async def awaited(name: str): mark(name); await asyncio.sleep(0.02)
@tool(confirm=True)
def asked(name: str): mark(name)
agent.allow("run_python"), agent.allow("run_command"), agent.allow("write_to_file")
"""
# Each of these writes its name to the file `ran`.
TOOLS = [
    lambda name: Call("plain", name=name),
    lambda name: Call("awaited", name=name),
    lambda name: Call("asked", name=name),
    lambda name: Call("run_python", code=f"mark({name!r}); print(len(work))"),
    lambda name: Call("run_command", CommandLine=f"echo {name} >> ran; sleep 0.05"),
    lambda name: Call("write_to_file", TargetFile="ran", CodeContent=name, Append=True),
]
OTHER_CALLS = [
    Call("view_file", AbsolutePath="ran"),
    Call("grep_search", SearchPath=".", Query="tool"),
    Call("no_such_tool"),
    Call("plain", wrong=[1]),
]
# Each takes the reply that was due, and gives what comes instead. The next try gets the reply.
PASSING = {
    "429": lambda reply: Status(429, delay=0.05),
    "500": lambda reply: Status(500),
    "503": lambda reply: Status(503),
    "cut at once": lambda reply: Cut(),
    "cut": lambda reply: [*reply, Cut()],
    "stall": lambda reply: [*reply, Stall()],
    "error in the stream": lambda reply: [*reply, Stall(0.01), Status(503)],
    "malformed event": lambda reply: [*reply, Raw(b'data: {"candidates": [{\n\n')],
    "proxy's 502": lambda reply: Raw(b"<html>Bad gateway</html>", 502, "text/html"),
    "empty": lambda reply: Empty(),
    "thought only": lambda reply: Thought("Hm."),
}
# These may end the turn.
FATAL = {
    "400": Status(400),
    "401": Status.bad_key(),
    "403": Status(403),
    "404": Status.unknown_model(),
    "daily quota": Status.daily_quota(),
    "full window": Status.context_too_long(),
    "proxy's page": Raw(b"<html>Sign in to go on</html>", 200, "text/html"),
    "blocked": Blocked(),
    "safety": ["Well", Finish("SAFETY")],
}


@dataclass
class Plan:
    """One turn: what the model will do, and what will happen to the kernel meanwhile."""

    prompt: str
    replies: list = field(default_factory=list)
    words: list = field(default_factory=list)  # each is said once
    tools: list = field(default_factory=list)  # each is run once
    faults: list = field(default_factory=list)
    # What happens, after which request (0 is the cell's start), and how many seconds later.
    blows: list = field(default_factory=list)
    requests: int = 0

    def strike(self, what, after, delay):
        self.faults.append(what)
        self.blows.append((what, after, delay))


def calm(name):
    plan = Plan(f"Please do turn {name} now", words=[f"said-{name}."])
    plan.tools = [f"tool-{name}-{number}" for number in range(len(TOOLS))]
    calls = [make(tool) for make, tool in zip(TOOLS, plan.tools, strict=True)]
    plan.replies = [calls + OTHER_CALLS, plan.words[0]]
    return plan


def stormy(name, chance, cold):
    plan, steps = Plan(f"Please do turn {name} now"), chance.choice([1, 1, 2, 2, 3])
    for step in range(steps):
        plan.words.append(f"said-{name}-{step}.")
        reply = [Chunks([plan.words[-1], " And", " so", " on."], chance.choice([0, 0, 0.03]))]
        for number in range(chance.choice([1, 1, 3]) * (step < steps - 1)):
            plan.tools.append(f"tool-{name}-{step}-{number}")
            reply += [chance.choice(TOOLS)(plan.tools[-1])]
            reply += [chance.choice(OTHER_CALLS)] * (chance.random() < 0.2)
        if (roll := chance.random()) < 0.2:
            plan.faults.append(chance.choice(list(PASSING)))
            plan.replies.append(PASSING[plan.faults[-1]](reply))
        elif roll < 0.26:
            plan.faults.append(chance.choice(list(FATAL)))
            plan.replies.append(FATAL[plan.faults[-1]])
        elif roll < 0.3 and step == steps - 1:
            plan.faults.append("output limit")
            reply.append(Finish("MAX_TOKENS"))
        plan.replies.append(reply)

    def moment():
        # The first turn is mostly imports. Just after the last request come the view's close and
        # the journal's write.
        if cold:
            return 0, chance.uniform(0, 0.6)
        after = chance.choice([0, len(plan.replies), chance.randint(0, len(plan.replies))])
        return after, chance.expovariate(1 / chance.choice([0.004, 0.015, 0.08]))

    if cold or chance.random() < 0.35:
        after, delay = moment()
        plan.strike("interrupt", after, delay)
        if chance.random() < 0.5:
            plan.strike("interrupt", after, delay + chance.expovariate(1 / 0.01))
    if (roll := chance.random()) < 0.15:
        plan.strike("freeze" if roll < 0.01 else "kill", *moment())
    return plan


class Session:
    """One kernel's life."""

    def __init__(self, root, model, name, service, python):
        self.model, self.python, self.name = model, python, name
        self.folder, self.home = root / f"notebook {name}", root / f"home {name}"
        self.folder.mkdir()
        (self.folder / "ran").touch()
        env = environment(self.home, model.env(service), {"ANTIGRAVITY_REQUEST_TIMEOUT": "1.5"})
        self.nb = Kernel(self.folder, env, python=python)
        self.plan, self.timers, self.kept, self.seen = None, [], [], set()
        model.respond = self._respond

    def play(self, plans, outcomes):
        self.nb.run("%load_ext antigravity")
        # No tool is defined yet, so that this turn meets the imports.
        cold, *plans = plans
        cold.replies, cold.words, cold.tools = [cold.words[0]], cold.words[:1], []
        cold.faults = [what for what, _, _ in cold.blows]
        outcomes.update([self._turn(cold), *cold.faults])
        self.nb.run(SETUP)
        self._turn(calm(f"{self.name}-first"))
        before, held = self._resources(), self._descriptors()
        for plan in plans:
            outcomes.update([self._turn(plan), *plan.faults])
        for harness in self.nb.harnesses():  # one may have been frozen while it was idle
            harness.resume()
        self._turn(calm(f"{self.name}-last"))
        with suppress(AssertionError):
            wait_for(lambda: not self._resources() - before)
        leaked = self._resources() - before
        assert not leaked, (
            f"kernel {self.name} leaked {leaked}. Threads: {self._threads()}. Descriptors gained: "
            f"{self._descriptors() - held}, lost: {held - self._descriptors()}"
        )
        assert self.nb.value("work") == ["a day's work"]
        self.seen.update(self.nb.process.children(recursive=True))
        self.nb.close()
        wait_for(lambda: not any(map(is_running, self.seen)))
        (journal,) = self.home.glob("data/antigravity/conversations/*.jsonl")
        lines = map(json.loads, filter(None, journal.read_text().splitlines()))
        assert [line["turn"]["turn"]["prompt"] for line in lines if "turn" in line] == self.kept

    def _turn(self, plan):
        self.plan = plan
        execution = self.nb.start("%%agent\n" * self.python + plan.prompt)
        self._arm(0)
        self._follow(execution)
        self.plan = None
        for timer in self.timers:
            timer.cancel()
            timer.join()
        self.timers.clear()
        history = self.nb.value(
            "[(t.prompt, t.status) for t in __import__('antigravity_kernel').agent.history]"
        )
        assert [prompt for prompt, _ in history[: len(self.kept)]] == self.kept, "a turn is lost"
        new = history[len(self.kept) :]
        assert [prompt for prompt, _ in new] in ([], [plan.prompt]), (plan, new)
        self.kept += [plan.prompt] * len(new)
        status = new[0][1] if new else "not kept"
        self._check(plan, execution, status)
        return status

    def _check(self, plan, execution, status):
        case = f"{status}: {plan}\n{execution}\n" + "\n".join(execution.reply.get("traceback", ()))
        ran = Counter((self.folder / "ran").read_text().split())
        faults, error = set(plan.faults), execution.error
        assert max(ran.values(), default=1) == 1, f"a tool ran twice. {case}"
        assert all(execution.text.count(word) <= 1 for word in plan.words), f"said twice. {case}"
        assert not self.model.refused, f"{self.model.refused} {case}"
        assert "%agent log" not in error, f"an error of ours. {case}"
        if error.startswith("KeyboardInterrupt"):
            assert "interrupt" in faults, case
        elif error:
            # IPython drops an error's text if an interrupt comes while it is showing that.
            lengths = (0, 1) if "interrupt" in faults else (1,)
            assert faults & set(FATAL) and len(execution.reply["traceback"]) in lengths, case
        else:
            assert status == "done", f"the turn is lost. {case}"
        if status == "not kept":
            assert not any(ran[tool] for tool in plan.tools), f"the turn is lost. {case}"
            assert not plan.requests or faults & set(FATAL), f"the turn is lost. {case}"
        if not error:
            assert all(word in execution.text for word in plan.words), f"text is lost. {case}"
            if not faults & {"kill", "freeze"}:
                assert all(ran[tool] for tool in plan.tools), f"a tool did not run. {case}"

    def _follow(self, execution):
        """Wait for the cell's end, and allow whatever asks."""
        client, deadline = self.nb.client, time.monotonic() + HANG_SECONDS
        while not execution.idle:
            assert time.monotonic() < deadline, f"it hangs: {self.plan} {execution}"
            assert is_running(self.nb.process), f"the kernel died: {self.plan} {execution}"
            with suppress(queue.Empty):
                self.nb._receive(client.get_iopub_msg(timeout=0.01), execution)
            if client.stdin_channel.msg_ready():
                client.get_stdin_msg()
                client.input("y")
        # ipykernel sends no reply if an interrupt lands in its own code.
        execution.reply = {"status": "error", "ename": "KeyboardInterrupt"}
        with suppress(queue.Empty):
            while (reply := client.get_shell_msg(timeout=2))["parent_header"][
                "msg_id"
            ] != execution.id:
                pass
            execution.reply = reply["content"]

    def _respond(self, request):
        plan = self.plan
        if request.system.startswith("Summarise") or not plan or plan.prompt not in request.prompt:
            return "A summary."
        plan.requests += 1
        self._arm(plan.requests)
        return plan.replies[min(plan.requests, len(plan.replies)) - 1]

    def _arm(self, request):
        for what, after, delay in self.plan.blows:
            if after == request:
                timer = threading.Timer(delay, self._strike, [what])
                timer.start()
                self.timers.append(timer)

    def _strike(self, what):
        if what == "interrupt":
            self.nb.process.send_signal(signal.SIGINT)
            return
        self.seen.update(self.nb.process.children(recursive=True))
        for harness in self.nb.harnesses():
            with suppress(psutil.Error):
                harness.kill() if what == "kill" else harness.suspend()

    def _threads(self):
        return self.nb.value("[each.name for each in __import__('threading').enumerate()]")

    def _descriptors(self):
        """What each one is, where the system says so."""
        kinds, process = Counter(), self.nb.process
        sockets = {each.fd: each for each in process.net_connections()}
        for link in Path(f"/proc/{process.pid}/fd").glob("*"):
            with suppress(OSError):
                kind = re.sub(r":\[\d+\]", "", str(link.readlink()))
                if (each := sockets.get(int(link.name))) and each.raddr:
                    to_model = self.model.url.endswith(f":{each.raddr.port}")
                    kind = f"{each.status} to {'the model' if to_model else 'a harness'}"
                kinds[kind] += 1
        return kinds

    def _resources(self):
        """Without what is made on demand, up to a bound.

        That is asyncio's workers, and ipykernel's pipe for each living thread that has published.
        """
        time.sleep(0.3)  # for what is closing in the background
        process = self.nb.process
        workers = sum(name.startswith("asyncio_") for name in self._threads())
        pipes = self.nb.value(
            "sum(each.is_alive() for each in list(get_ipython().kernel.iopub_thread._event_pipes))"
        )
        return Counter(
            descriptors=process.num_fds() - pipes,
            threads=process.num_threads() - workers,
            processes=len(process.children(recursive=True)),
        )


def run(root, turns, seed, per_kernel=50):
    """Raises AssertionError at the first broken promise. Counts the outcomes and the faults."""
    outcomes = Counter()
    with ScriptedModel(keep=False) as model:
        for number, first in enumerate(range(0, turns, per_kernel)):
            chance = random.Random(f"{seed} {number}")
            names = range(first, min(first + per_kernel, turns))
            plans = [stormy(name, chance, name == first) for name in names]
            service = ("gemini", "openai")[number % 2]
            session = Session(root, model, number, service, python=number % 3 == 1)
            try:
                session.play(plans, outcomes)
            finally:
                session.nb.close()
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts = run(Path(folder), arguments.turns, arguments.seed)
    print(f"{arguments.turns} turns, every promise kept.")
    print(", ".join(f"{name}: {count}" for name, count in counts.most_common()))
