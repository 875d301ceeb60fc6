"""What the model gets of the user's data, and what Python gets back."""

from kernels import result
from scripted import Call

IMPORTS = "from antigravity_kernel import agent, tool\n"


def test_prose_and_ordinary_words_pass_unharmed(nb, model):
    nb.run(IMPORTS + "%agent policy allow-all\ndb_password = 'postgres'\npair = (1, db_password)")
    rows = ["Boarding pass: B12", "Top secret: new plans", "postgres"]
    nb.run("agent.settings.concurrency = 1")
    model.script(*rows)
    nb.run(f"echoes = agent.map('Repeat: {{}}', {rows})")
    assert nb.value("list(echoes)") == rows
    assert [request.prompt for request in model.requests] == [f"Repeat: {row}" for row in rows]
    model.script(
        [
            Call("run_python", code="[e for e in ('postgres', 'mysql') if e == 'postgres']"),
            Call("run_python", code="print(pair)"),
        ],
        "Use postgres.",
    )
    nb.run("%%agent --to advice\nWhich engine, given @pair?")
    request = model.requests[-1]
    assert result(request, 0) == "['postgres']" and nb.value("advice") == "Use postgres."
    assert result(request, 1) == "(1, '[secret:db_password]')"
    assert '[1, "[secret:db_password]"]' in request.prompt


def test_python_never_gets_a_placeholder_and_the_page_never_a_secret(nb, model):
    nb.run("""
        from antigravity_kernel import agent, tool
        api_key, got = "".join(["hunter", "2-x"]), []
        @tool
        def register(word: str, role: str = "guest"): got.append(word)
    """)
    hidden, real = "[secret:api_key]", "hunter2-x"
    model.script(hidden, hidden, Call("set_result", value={hidden: [hidden]}))
    nb.run("a = agent.ask(api_key), agent.map('{}', [api_key])[0], agent.ask('?', returns=dict)")
    assert nb.value("a") == (real, real, {real: [real]})
    model.script(hidden, hidden, ["It is [sec", "ret:api", "_key] [1] ["])
    shown = [nb.run("%%agent --to said\nSay it"), nb.run("turn = agent.chat('Again')\nturn")]
    nb.run("pieces = [e.text for e in agent.stream('More') if type(e).__name__ == 'Text']")
    assert nb.value("(said, turn.text, agent.history[0].text)") == (real, real, real)
    assert nb.value("(''.join(pieces), agent.last.text)") == (f"It is {real} [1] [",) * 2
    assert real not in str([each.outputs for each in shown])
    model.script([Call("register", word="[secret:password]"), Call("register", word=hidden)], "Ok.")
    nb.run("%%agent\nRegister ada with password: opensesame7")
    assert nb.value("got") == ["opensesame7"] and "only stands for" in result(model.requests[-1], 1)
    assert "guest" in str(model.requests[-1].tools["register"])
    assert not any(real in request.text for request in model.requests)


def test_tables_databases_and_data_files_as_the_model_gets_them(nb, model):
    nb.run("""
        import sqlite3, pandas as pd
        wide = pd.DataFrame({f"delay_{n}": [n / 3, 1.0] for n in range(312)}).assign(city="Oslo")
        small = wide.iloc[:, :30]
        db = sqlite3.connect("shop.db")
        wide[["city"]].to_sql("towns", db, index=False)
        wide.to_parquet("wide.parquet")
    """)
    model.script(
        [
            Call("describe_variable", name="wide"),
            Call("describe_variable", name="wide[delay_31*]"),
            Call("describe_variable", name="db"),
            Call("view_file", AbsolutePath="shop.db"),
        ],
        "Seen.",
    )
    nb.run("What is in @wide.parquet then?")
    request = model.requests[-1]
    assert "float64: delay_{0..311}; str: city" in request.prompt.partition("</notebook>")[0]
    assert "A Parquet file" in request.prompt and "[towns: city (TEXT)]" in request.prompt
    assert "more columns: call describe_variable with wide[" in result(request, 0)
    assert "delay_311 (float64): min 1, max 103.667" in result(request, 1)
    assert all("towns: city (TEXT)" in result(request, n) for n in (2, 3))
    nb.run("%agent allow run_python")
    ways = ("small", "display(small)", "for each in [small]: print(each)")
    model.script([Call("run_python", code=code) for code in ways], "Seen.")
    shown = nb.run("Show the small one please")
    (text,) = {result(model.requests[-1], n) for n in range(3)}
    assert "delay_15" in text and "0,0.0,0.333333,0.666667," in text
    assert shown.text.count("[2 rows x 30 columns]") == 1  # the one that was displayed
