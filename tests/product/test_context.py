"""What a prompt tells of the notebook, and what it never tells."""

from kernels import result
from scripted import Call


def test_each_prompt_carries_what_changed_since_the_last(nb, model):
    nb.run("first = [1, 2]\nsecond = 'b'\nprint('loaded', object())")
    nb.attempt("first[9]")
    nb.run("What do you see?")
    told = model.requests[-1].prompt
    assert "first: " in told and "loaded <object object>" in told and "IndexError" in told
    assert told.index("first[9]") < told.index("print('loaded'")
    assert "IndexError" in nb.run("%agent context").text
    assert "You are Antigravity" in nb.run("%agent context all").text
    nb.run("And what about now?")
    assert model.requests[-1].prompt == "And what about now?"
    nb.run("first.append(3)\ndel second")
    nb.run("And after that change?")
    told = model.requests[-1].prompt
    assert "first: " in told and "Deleted: second" in told and "loaded" not in told


def test_context_can_be_turned_down(nb, model):
    nb.run("%agent context names\nsalary = 123456")
    nb.run("What do you see?")
    assert "salary" in model.requests[-1].prompt and "123456" not in model.requests[-1].text
    nb.run("%agent context off\nbonus = 1")
    nb.run("And what about now?")
    assert model.requests[-1].prompt == "And what about now?"


def test_a_crowded_and_hostile_namespace_stays_within_bounds(nb, model):
    nb.run("""
        import time
        globals().update({f"name_{n}": n for n in range(5000)})
        class Raises:
            def __repr__(self): raise RuntimeError
        class Huge:
            def __repr__(self): return "x" * 100_000_000
        class Hangs:
            shape = property(lambda self: time.sleep(600))
            __module__ = property(lambda self: time.sleep(600))
        raises, huge, hangs, lazy = Raises(), Huge(), Hangs(), iter([1, 2])
    """)
    for n in range(12):
        nb.run(f"print({n}, 'long output ' * 2000)")
    model.script(
        [Call("describe_variable", name=name) for name in ("raises", "huge", "hangs", "lazy")],
        "Hm.",
    )
    nb.run("What do you make of @huge and @lazy?")
    told = model.requests[0].prompt
    assert (
        "more are left out" in told and "earlier cells are left out" in told and "print(11" in told
    )
    assert len(told.partition("</notebook>")[0]) < 7500 and len(model.requests[-1].raw) < 50_000
    assert nb.value("list(lazy)") == [1, 2]


def test_references_attach_variables_and_files(nb, model, folder):
    (folder / "my file.csv").write_text("city,rain\nOslo,763\n")
    nb.run("""
        %agent context off
        import pandas as pd, matplotlib.pyplot as plt
        from antigravity_kernel import agent
        sales = pd.DataFrame({"region": ["north", "south"]})
        figure = plt.figure(figsize=(1, 1))
        figure.savefig("chart.png")
    """)
    nb.run('Compare @sales with @"my file.csv" and @chart.png, then mail a@sales.com or @nobody')
    request = model.requests[-1]
    assert "north" in request.prompt and "Oslo,763" in request.prompt
    assert request.prompt.count("<attached") == 3
    assert request.images == [(folder / "chart.png").read_bytes()]
    (folder / ".env").write_text("A=1")
    assert "nothing was sent" in nb.attempt("What is in @.env then?").error
    nb.run("agent.ask('Describe these', sales, figure)")
    assert "south" in model.requests[-1].prompt and len(model.requests[-1].images) == 1
    nb.run(
        "class Well: pass\nwell = Well()\n@agent.summary(Well)\ndef about(well): return '40 m deep'"
    )
    nb.run("How deep is @well really?")
    assert "40 m deep" in model.requests[-1].prompt


def test_secrets_reach_neither_the_model_nor_the_store(start, model, folder, tmp_path):
    secrets = [
        "from-the-environment-1",
        "hunter2-in-a-variable",
        "in-a-url-99",
        "ghp_" + "a1B2" * 9,
    ]
    nb = start(DB_PASSWORD=secrets[0])
    (folder / "settings.ini").write_text(f"user = ada\npassword = {secrets[1]}\n")
    nb.run(f"""
        %agent policy allow-all
        import os
        api_key = {secrets[1]!r}
        url = "postgres://ada:{secrets[2]}@db/sales"
        key = "region"
        password = "q7"
        print(os.environ["DB_PASSWORD"], {secrets[3]!r})
    """)
    model.script(
        [
            Call("run_python", code="print(api_key, url, dict(os.environ))"),
            Call("view_file", AbsolutePath="settings.ini"),
        ],
        "Seen.",
    )
    nb.run(f"Use @url and the password {secrets[1]} please")
    placeholder = result(model.requests[-1]).split()[0]
    model.script(
        [
            Call("write_to_file", TargetFile="leak.txt", CodeContent=placeholder),
            Call("run_command", CommandLine=f"echo {placeholder} > leak.txt"),
            Call(
                "write_to_file",
                TargetFile="settings.ini",
                CodeContent=f"password = {placeholder}",
                Overwrite=True,
            ),
        ],
        "Done.",
    )
    shown = nb.run("Now write it all down").outputs
    assert not (folder / "leak.txt").exists()
    assert (folder / "settings.ini").read_text() == f"password = {secrets[1]}\n"
    nb.run("%agent export")
    files = [
        *(tmp_path / "home/data/antigravity").rglob("*.*"),
        folder / "conversation.md",
    ]
    everything = (
        str(shown) + "".join(r.text for r in model.requests) + str([f.read_bytes() for f in files])
    )
    assert [each for each in (*secrets, model.key, "'q7'") if each in everything] == []
    assert "region" in model.requests[0].prompt


def test_text_that_was_never_on_the_page_is_not_sent_unasked(start, model, folder, tmp_path):
    files = {"key.txt": "plainkey", "keys.txt": "firstkey otherkey", "note.txt": "dear diary"}
    files["users.csv"] = "user,password,api_key\nada,dragon,abc-123-def\nbob,hunter2,ghi-456-jkl\n"
    for name, text in files.items():
        (folder / name).write_text(text)
    nb = start(python=True)
    nb.run("from getpass import getpass")  # which binds the kernel's method before we are loaded
    nb.run("%load_ext antigravity_kernel\n%agent policy allow-all")
    nb.run(
        """
        import base64, pandas as pd
        word = getpass()
        pair = ("ada", word)
        header = base64.b64encode(f"ada:{word}".encode())
        census_key, note = open("key.txt").read(), open("note.txt").read()
        api_keys = open("keys.txt").read().split()
        towns = {"capital": "Oslo", note: 1}
        dsn = "host=db password=correcthorse"
        def login(user, secret): ...
        login("ada", "opensesame")
        users = pd.read_csv("users.csv")
        users
        """,
        answers=["swordfish"],
    )
    nb.run("print(pair, header)")
    nb.run("%%agent\nWhat is two and two?")
    told = model.requests[-1].prompt
    assert "note: str, length 10" in told and "{'capital': 'Oslo', <str, length 10>: 1}" in told
    assert "bob" in told
    model.script(
        [
            Call("describe_variable", name="users"),
            Call("describe_variable", name="pair"),
            Call("run_python", code="print(users.values, word.upper(), dsn.split('=')); users"),
            Call("view_file", AbsolutePath="users.csv"),
        ],
        "Seen.",
    )
    nb.run("%%agent\nLook at @users and @word and @users.csv")
    nb.run("%agent export")
    stored = [*(tmp_path / "home/data/antigravity").rglob("*.*"), folder / "conversation.md"]
    everything = "".join(r.text for r in model.requests) + str([f.read_bytes() for f in stored])
    hidden = "swordfish SWORDFISH YWRhOnN3b3JkZmlzaA plainkey firstkey diary correcthorse"
    hidden += " opensesame dragon hunter2 abc-123-def"
    assert [each for each in hidden.split() if each in everything] == []
