"""What `ask` and `map` send and pay for, in a real kernel."""

import json
import os
import re
import shutil
import threading
import uuid
from pathlib import Path

import pytest

from antigravity_kernel.models.recordings import Recordings
from labelling import labeller, packed
from scripted import Blocked, Call, Finish, Stall, Status, Tokens

IMPORTS = """
from antigravity_kernel import agent
from pathlib import Path
from typing import Literal
import pandas as pd
"""


@pytest.fixture
def nb(start):
    kernel = start()
    kernel.run(IMPORTS)
    return kernel


def test_data_goes_whole_without_its_secrets_or_not_at_all(nb, model, folder):
    lines = [f"user{n},{'note ' * 20},Zq{n}x81LmPw" for n in range(2000)]
    (folder / "users.csv").write_text("\n".join(["user,note,password", *lines]))
    (folder / "b.txt").write_text("second")
    (folder / "c.bin").write_bytes(bytes(range(256)) * 4)
    nb.run("db_password = 'hunter' + '2-x9'\nrows = [f'{n} {db_password}' for n in range(400)]")
    nb.run("agent.ask('Count', [Path('users.csv')], rows)")
    sent = model.requests[-1].prompt
    assert len(re.findall(r"user\d+,", sent)) == 2000 and '"399 [secret:db_password]"' in sent
    assert "users.csv" in sent and "LmPw" not in sent and "hunter" not in sent
    assert "2,000,000 rows" in nb.attempt("agent.ask('?', pd.Series(range(2_000_000)))").error
    error = nb.attempt("agent.ask('?', rows, context_window=1000)").error
    assert "1,000 tokens" in error and "characters" in error and model.count == 1
    model.script(Status.context_too_long())
    assert "agent.map" in nb.attempt("agent.ask('?', rows)").error

    shown = nb.run("out = agent.map('Read {}', [Path('b.txt'), Path('c.bin')])").text
    assert "b.txt" in model.requests[-1].prompt and "second" in model.requests[-1].prompt
    assert nb.value("out") == ["ok", None] and "c.bin (1,024 bytes) is not text" in shown
    assert "position 1" in nb.attempt("agent.map('{:.2f}', [1.0, 'a'])").error
    assert model.count == 3


def test_a_typed_row_is_small_and_a_wrong_one_is_repaired(nb, model):
    model.script('"maybe"', '"good"')
    nb.run("out = agent.map('Rate {}', ['a', 'a', ' '], returns=Literal['good', 'bad'])")
    first, second = model.requests
    assert nb.value("out") == ["good", "good", None] and not first.tools and len(first.raw) < 200
    assert first.body["generationConfig"]["responseJsonSchema"]["enum"] == ["good", "bad"]
    assert "'good' or 'bad'" in second.prompt and not model.refused

    model.script('{"value": {"a": 1}}', Status(400, "JSON mode is not enabled"), '{"value": 3}')
    assert nb.value("(agent.ask('Free keys', returns=dict), agent.ask('N', returns=int))") == (
        {"a": 1},
        3,
    )
    assert "generationConfig" not in model.requests[2].body | model.requests[4].body
    nb.run("from pydantic import BaseModel\nclass One(BaseModel):\n    value: int")
    model.script('{"value": 4}', *["no"] * 4)
    assert nb.value("agent.ask('One', returns=One).value") == 4
    assert nb.attempt("agent.ask('N', returns=bool | None)").error == ""
    assert "4 tries" in nb.attempt("agent.ask('N', returns=list[int])").error


@pytest.mark.parametrize("service", ["openai", "anthropic"])
def test_other_services_are_given_the_schema_in_their_own_way(start, model, service):
    nb, model.respond = start(service), labeller(len)
    model.models.append("claude-sonnet-4-5")
    named = ", model='anthropic:claude-sonnet-4-5'" if service == "anthropic" else ""
    nb.run(
        IMPORTS + f"out = agent.map('Count {{}}', ['a', 'bb', 'ccc'], returns=int, batch=2{named})"
    )
    assert nb.value("out") == [1, 2, 3] and model.count == 2 and not model.refused
    assert all("json_schema" in request.text and not request.tools for request in model.requests)


def test_a_batch_checks_each_id_and_asks_alone_for_what_is_wrong(nb, model):
    def respond(request):
        if not (items := packed(request)):
            return labeller(int)(request)
        reply = [{"id": id, "answer": int(item)} for id, item in items.items() if item != "3"]
        reply[0]["answer"] = "many"
        return json.dumps([*reversed(reply), reply[1] | {"answer": -1}, {"id": 1, "answer": 0}])

    model.respond = respond
    nb.run("out = agent.map('Read {}', [*range(10), 4, None], returns=int, batch=10)")
    assert nb.value("out") == [*range(10), 4, None]
    assert sorted(r.prompt for r in model.requests[1:]) == ["Read 0", "Read 1", "Read 3"]

    def halving(request):
        if "23" in [*packed(request).values(), request.prompt[-2:]]:
            return Blocked()
        return ["[{", Finish("MAX_TOKENS")] if len(packed(request)) > 4 else labeller(int)(request)

    model.reset()
    model.respond = halving
    nb.run("out = agent.map('Read {}', range(20, 36), returns=int, batch=16)")
    assert nb.value("(out, list(out.errors))") == ([20, 21, 22, None, *range(24, 36)], [3])
    assert model.count == 11

    model.reset()
    nb.run("agent.map('Log in with password: {}', ['opensesame7', 'letmein88x'], batch=2)")
    assert model.count == 2 and not re.search(
        "sesame|letmein", str([r.text for r in model.requests])
    )
    model.respond = lambda request: Status.daily_quota()
    assert "batch=50, which needs 3 requests" in nb.attempt("agent.map('{}', range(120))").error
    assert "batch cannot be 0" in nb.attempt("agent.map('{}', [1], batch=0)").error


def test_an_estimate_sends_nothing_and_progress_says_what_is_to_come(nb, model):
    model.respond = labeller(lambda item: "good")
    nb.run("rows = [f'review-{n % 90}' for n in range(100)]")
    job = "agent.map('Rate {}', rows, returns=Literal['good', 'bad']"
    for number, options in enumerate([", seed=1", ", seed=2, batch=30"]):
        nb.run(f"before, guess = agent.usage, {job}{options}, estimate=True)")
        assert nb.value("(guess.rows, guess.to_ask, guess.requests)") == (100, 90, [90, 3][number])
        assert model.count == [0, 90][number]
        nb.run(f"{job}{options});")
        assert 0.75 < nb.value("guess.tokens / (agent.usage.total - before.total)") < 1.33
        assert 0.6 < nb.value("guess.dollars / (agent.usage.dollars - before.dollars)") < 1.6
    assert "0 of 100 rows to ask" in nb.run(f"{job}, seed=1, estimate=True)").text

    held = threading.Event()
    model.respond = lambda r: ["ok", Tokens(1000, 0)] if r.prompt < "2" else [Stall(held), "ok"]
    running = nb.start("agent.map('{}', range(6))")
    nb.finish(running, until=lambda: "2 of 6" in running.text)
    assert re.search(
        r"2 requests, 2,000 tokens, \$0.00\d+ so far · "
        r"about 4 requests, 4,000 tokens, \$.* to come",
        running.text,
    )
    nb.interrupt()
    assert "2 finished rows are kept" in nb.finish(running).text


def test_a_finished_row_is_never_paid_for_again_in_its_notebook(start, nb, model, folder):
    model.respond = lambda r: Stall() if r.prompt == "slow" else f"{r.prompt}{model.count}"
    cell = uuid.uuid4().hex
    running = nb.start("a = agent.map('{}', 'x y'.split())\nagent.map('{}', ['slow'])", cell)
    nb.finish(running, until=lambda: model.count == 3)
    nb.interrupt()
    nb.finish(running)
    assert "NameError" in nb.attempt("b = agent.map('{}', 'x y z'.split())\ntypo", cell).error
    nb.run("c = agent.map('{}', 'z y x'.split())")
    assert nb.value("a == b[:2] and b == c[::-1]") and model.count == 4
    nb.run("anew = agent.map('{}', ['x'], replay='off')", cell)
    nb.restart()
    nb.run(IMPORTS + "again = agent.map('{}', ['x', 'z'])", cell)
    assert nb.value("again") == ["x5", "z4"] and model.count == 5

    other = start(notebook="other.ipynb")
    other.run(IMPORTS + "out = agent.map('{}', ['z'])")
    other.run("copied = agent.map('{}', ['x'])  # a cell keeps its id in a copy", cell)
    assert other.value("(out, copied)") == (["z6"], ["x5"])
    headless = start(headless=True, ANTIGRAVITY_REPLAY="only")
    headless.run(nb.cells[cell])
    assert headless.value("again") == ["x5", "z4"]


VOTES = """
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
def vote(_): return agent.ask('Vote')
votes = [vote(0)]
with multiprocessing.get_context('fork').Pool(2) as pool:
    votes += pool.map(vote, range(8), 1)
votes += ThreadPoolExecutor(2).map(vote, range(3))"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_each_ask_is_a_sample_that_run_all_replays(nb, model):
    model.respond = lambda request: str(model.count)
    nb.run(VOTES, "votes")
    for _ in range(2):
        nb.run("one = agent.ask('Vote')", "one")
    state = "(sorted(map(int, votes)), one)"
    assert nb.value(state) == (list(range(1, 13)), "14")
    nb.save()
    nb.run_all()
    assert nb.value(state) == (list(range(1, 13)), "14")
    nb.restart()
    nb.run_all()
    assert nb.value(state) == (list(range(1, 13)), "14")
    nb.run("one = agent.ask('Vote')", "one")
    nb.run("two = agent.ask('Vote')", "two")
    assert nb.value("(one, two)") == ("15", "16")

    nb.cells["moved"], nb.cells["two"] = "moved = agent.ask('Vote')", "pass"
    nb.save()
    nb.run_all()
    assert nb.value("(one, moved)") == ("15", "16") and model.count == 16


def test_the_agents_own_code_can_map(start, model):
    code = IMPORTS + "agent.map('Count {}', ['a', 'bb'], returns=int, batch=2)"
    model.script(Call("run_python", code=code), labeller(len), lambda r: f"It is {r.results}")
    assert "[1, 2]" in start(ANTIGRAVITY_ALLOW="run_python").run("Label these for me").text


def test_secrets_are_found_among_a_great_many_variables(nb, model):
    nb.run("globals().update({f'v{n}': n for n in range(2000)})\nconfig, client = {}, {}")
    nb.run("""
        def log_in(word): client['api_key'] = word
        words = [f'Zq{n}x81LmPw' for n in range(20)]
        agent.ask('Hello')
    """)
    nb.run("config['password'] = words[0]")
    nb.run("""
        log_in(words[1])
        agent.ask(' '.join(words[:2]))
        v7 = {'token_secret': words[2]}
        agent.ask(' '.join(words[:3]))
        get_ipython().push({'late' + '_password': words[3]})
        agent.ask(' '.join(words[:5]))
    """)
    assert [r.prompt.count("[secret:") for r in model.requests] == [0, 2, 3, 4]


def test_what_the_first_release_recorded_still_answers(start, model, folder, tmp_path):
    stored = Path(__file__).parents[1] / "fixtures/format-1/asking"
    place = Recordings(tmp_path / "home/data/antigravity/recordings", folder.resolve()).path
    place.parent.mkdir(parents=True)
    shutil.copy(stored / "recordings.sqlite", place)
    nb = start()
    nb.run((stored / "cell.txt").read_text())
    assert nb.value("answers") == json.loads((stored / "answers.json").read_text())
    assert model.count == 0
