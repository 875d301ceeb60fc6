"""Undo of variables: what it takes back, what it leaves, and that all that it says is true."""

import copy
import re
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antigravity_kernel.core.undo import UndoLog
from antigravity_kernel.notebook.code.code_effects import CodeEffects
from antigravity_kernel.notebook.undo import history
from antigravity_kernel.notebook.undo.changes import Outcome


class Notebook:
    def __init__(self, setup=""):
        self.ns = {"__name__": "__main__", "np": np, "pd": pd, "pl": pl}
        self.history = history.VariableHistory(self.ns, lambda: False)
        self.turns = []
        self.user(setup)

    def user(self, code):
        try:
            exec(code, self.ns)
        finally:
            self.history.cells_run += 1
            self.history.release_stale()

    def agent(self, *calls):
        self.turns.append(log := UndoLog())
        log.watch = self.history.watching
        for code in calls:
            expected = CodeEffects(code, self.ns).changed
            try:
                with log.watching(re.findall(r"\w+", code), expected=expected):
                    exec(code, self.ns)
            except Exception as error:
                self.error = repr(error)

    def undo(self):
        """Each name that undo speaks of, with what it says."""
        said = {}
        for line in "\n".join(self.turns.pop().take_back()).splitlines():
            outcome = next(o for o in Outcome if line.startswith(o.value.partition("{")[0]))
            said |= dict.fromkeys(line.partition(": ")[2].partition(".")[0].split(", "), outcome)
        return said


def contents(value, above=()):
    """An independent reading of a value, for comparing."""
    if id(value) in above:
        return "itself"
    above = (*above, id(value))
    if isinstance(value, pd.DataFrame):
        cells = [contents(value[name], above) for name in value]
        return "frame", list(value.columns), cells, dict(value.attrs)
    if isinstance(value, pd.Series):
        cells = [contents(each, above) for each in value.tolist()]
        return value.name, str(value.dtype), list(value.index), value.index.name, cells
    if isinstance(value, pl.DataFrame | pl.Series):
        return repr(value)
    if isinstance(value, np.ndarray):
        return value.shape, contents(value.tolist(), above)
    if isinstance(value, dict):
        return [(key, contents(each, above)) for key, each in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [contents(each, above) for each in value]
    if isinstance(value, set):
        return sorted(value)
    if type(value).__name__ in ("Box", "SimpleNamespace"):
        return contents(vars(value), above)
    return repr(value)


FRAME = "pd.DataFrame({'a': [1.0, None, 3.0], 'b': [4, 5, 6], 's': list('xyz')})"
TYPED = (
    f"{FRAME}.assign(c=pd.cut([1, 2, 3], 2), t=pd.date_range('2020', periods=3, tz='UTC'),"
    " n=pd.array([1, None, 3])).set_index(['s', 'b'])"
)


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (FRAME, "x['b'] = 0; x = x.dropna()"),
        (FRAME, "x.loc[0, 'b'] = 9"),
        (FRAME, "x.pop('b'); 1 / 0"),
        (FRAME, "x.dropna(inplace=True)"),
        (FRAME, "x.index.name = 'row'; x.attrs['unit'] = 'kg'"),
        (FRAME, "x.columns = list('pqr')"),
        (FRAME, "x['b'].array[0] = 9"),
        (TYPED, "x.iloc[0, 3] = 7"),
        ("pd.DataFrame({'tags': [[1], [2]]})", "x.tags[0].append(5)"),
        ("pd.Series([1, 2], name='n')", "x[0] = 5; x.name = 'm'"),
        ("pd.Series(np.arange(210_000))", "x[123_456] = 0"),
        ("pl.DataFrame({'a': [1, 2], 'b': ['x', 'y']})", "x[0, 'a'] = 5; x.drop_in_place('b')"),
        ("pl.Series([2, 1])", "x.sort(in_place=True)"),
        ("np.arange(6.0).reshape(2, 3).T", "np.add(x, 1, out=x)"),
        ("np.array(['2020-01-01'], 'M8[D]')", "x += 1"),
        ("np.array(3)", "x += 1"),
        ("[3, 1, 2]", "x.sort()"),
        ("{'a': [1], 'b': {2}}", "x['a'].append(2); x['b'].clear(); del x['a']"),
        ("([1], 2)", "x[0].clear()"),
        ("bytearray(b'ab')", "x[0] = 0"),
        ("collections.OrderedDict(a=1, b=2)", "x.move_to_end('a')"),
        ("collections.deque([1, 2], 2)", "x.append(3)"),
        ("Box()", "x.fill()"),
        ("[]", "grow()"),
        ("[]", "globals()[chr(120)].append(1)"),
    ],
)
def test_a_change_in_place_is_taken_back_into_the_same_object(value, code):
    nb = Notebook(
        "import collections\nclass Box:\n def fill(self): self.full = True\n"
        f"def grow(): x.append(1)\nx = alias = {value}"
    )
    original = nb.ns["x"]
    before = contents(original)
    nb.agent(code)
    assert contents(original) != before
    assert nb.undo() == {"x": Outcome.RESTORED, "alias": Outcome.RESTORED}
    assert nb.ns["x"] is original and contents(original) == before


@pytest.mark.parametrize(
    ("made", "edit"),
    [
        (FRAME, "x['label'] = 1"),
        (FRAME, "mine = x; mine.loc[1, 's'] = 'q'"),
        ("pd.Series(np.zeros(1_000_000))", "x[654_321] = 1e-300"),
        ("np.zeros(1_000_000)", "view = x[500_000:]; view[7] = 1"),
        ("pl.DataFrame({'a': [1, 2]})", "x[1, 'a'] = 3"),
        ("{'rows': [{'n': 1}]}", "x['rows'][0]['n'] = 1.0"),
    ],
)
def test_what_the_user_has_changed_since_stays(made, edit):
    nb = Notebook()
    nb.agent(f"x = {made}; untouched = {made}")
    nb.user(edit)
    assert nb.undo() == {"x": Outcome.CHANGED, "untouched": Outcome.REMOVED}
    assert "x" in nb.ns and "untouched" not in nb.ns


def test_views_and_shared_objects_are_put_back_and_named():
    nb = Notebook(f"df = {FRAME}; b = df['b']; a = np.zeros(4); view = a[:2]; xs = []; box = [xs]")
    nb.agent("df.loc[0, 'b'] = 9; a += 1; xs.append(1)", "box[0].append(2)")
    said = nb.undo()
    assert {"a", "view", "df", "xs", "box"} <= said.keys()
    assert set(said.values()) == {Outcome.RESTORED}
    assert eval("b[0], df.b[0], view[0], box", nb.ns) == (4, 4, 0, [[]])

    nb.agent("a += 1")
    nb.user("a[3] = 7")
    assert nb.undo() == {"a": Outcome.CHANGED, "view": Outcome.SHARED}
    assert nb.ns["a"].tolist() == [1, 1, 1, 7]


def test_what_cannot_be_read_is_removed_only_if_no_cell_has_run():
    nb = Notebook("import io")
    nb.agent("text = io.StringIO()")
    assert nb.undo() == {"text": Outcome.REMOVED}
    nb.agent("text = io.StringIO()")
    nb.user("text.write('mine')")
    assert nb.undo() == {"text": Outcome.MAYBE_CHANGED}
    nb.agent("text.write('more')")
    assert nb.undo() == {"text": Outcome.UNSEEN}


def test_what_is_too_large_to_copy_is_named_and_never_claimed(monkeypatch):
    monkeypatch.setattr(history, "COPIED_BYTES", 100)
    monkeypatch.setattr(history, "EXPECTED_BYTES", 100)
    nb = Notebook("a, b, c = np.ones(99), np.ones(99), np.ones(99)")
    nb.agent("a[5] = 0; b.mean(); getattr(c, 'fill')(2); c = None")
    assert nb.undo() == {"a": Outcome.NO_COPY, "b": Outcome.UNSEEN, "c": Outcome.UNVERIFIED}


def test_what_is_kept_is_bounded_and_goes_with_its_variable(monkeypatch):
    monkeypatch.setattr(history, "LAST_TURN_BYTES", 2_000_000)
    monkeypatch.setattr(history, "ALL_TURNS_BYTES", 1_000_000)
    nb = Notebook("x = np.zeros(100_000); small = 1")
    nb.agent("small = 2")
    olds = []
    for _ in range(4):
        olds.append(weakref.ref(nb.ns["x"]))
        nb.agent(*["x = x + 1"] * 5)
    assert [old() is not None for old in olds] == [False, False, False, True]
    assert nb.undo() == {"x": Outcome.RESTORED} and nb.ns["x"][0] == 15
    assert [nb.undo() for _ in range(3)] == [{"x": Outcome.DROPPED}] * 3
    assert nb.undo() == {"small": Outcome.RESTORED}

    nb.agent("x = x + 1")
    new = weakref.ref(nb.ns["x"])
    del nb.ns["x"]  # in the middle of a cell
    assert new() is None and olds[-1]() is None


NAMES = st.sampled_from("abcd")
VALUES = st.sampled_from(
    ["1", "[2, 1]", "{'k': [1]}", "{1, 2}", "np.arange(3)", "pd.DataFrame({'k': [1, 2]})", "Box()"]
)
STATEMENTS = st.builds(
    lambda form, x, y, value, n: form.format(x=x, y=y, value=value, n=n),
    st.sampled_from(
        [
            *("{x} = {value}", "{x} = {y}", "{x} = [{y}]", "{x} = copy({y})", "del {x}"),
            *("{x} = inner({y})", "{x} = take({y})", "put({x}, {y})", "{x} = {y}[:2]"),
            *["change({x}, {n})", "change(inner({x}), {n})", "change_a({n})"] * 2,
        ]
    ),
    NAMES,
    NAMES,
    VALUES,
    st.integers(5, 10**6),
)
LINES = st.lists(STATEMENTS, min_size=1, max_size=3).map("\n".join)
FUNCTIONS = """
class Box:
    pass
def change(x, n):
    if isinstance(x, list): x.append(n)
    elif isinstance(x, set): x.add(n)
    elif isinstance(x, np.ndarray): x[0] = n
    elif isinstance(x, Box): x.n = n
    elif not isinstance(x, int): x['n'] = n
def change_a(n): change(a, n)
def inner(x): return x[0] if isinstance(x, list) else x['k'] if isinstance(x, dict) else x
def take(x): return x.pop(0) if isinstance(x, list) else x.pop('k') if isinstance(x, dict) else x
def put(x, y):
    if isinstance(x, list): x.insert(0, y)
    elif isinstance(x, dict): x['k'] = y
"""


@settings(max_examples=300)
@given(
    st.tuples(VALUES, VALUES, VALUES),
    LINES,
    st.lists(
        st.tuples(st.lists(LINES, min_size=1, max_size=3), st.lists(STATEMENTS, max_size=2)),
        min_size=1,
        max_size=2,
    ),
)
def test_all_that_undo_says_is_true(values, tangle, turns):
    nb = Notebook(FUNCTIONS + "a, b, c = {}, {}, {}".format(*values))
    nb.ns["copy"] = copy.copy

    def state():
        return {name: (nb.ns[name], contents(nb.ns[name])) for name in "abcd" if name in nb.ns}

    def same(one, other, name):
        if name not in one or name not in other:
            return name not in one and name not in other
        return one[name][0] is other[name][0] and one[name][1] == other[name][1]

    def user(code):
        try:
            nb.user(code)
        except (NameError, LookupError, TypeError):
            return

    def marks(states):
        return set(re.findall(r"777\d+", repr([each[1] for each in states.values()])))

    user(tangle)
    stages = []
    for number, (calls, edits) in enumerate(turns):
        before = state()
        nb.agent(*calls)
        after = state()
        for edit in edits:  # with numbers that only the user writes
            user(re.sub(r"\d+\)$", f"7770000{number})", edit) if "change" in edit else edit)
        stages.append((before, after, edits))

    is_untouched = True
    for before, after, edits in reversed(stages):
        is_untouched = is_untouched and not edits
        last = state()
        said, now = nb.undo(), state()
        assert marks(last) - marks(after) <= marks(now), "the user's work was destroyed"
        for name in "abcd":
            outcome = said.get(name)
            if outcome in (Outcome.RESTORED, Outcome.REMOVED) or is_untouched:
                assert same(before, now, name), (name, said)
            if is_untouched:
                assert outcome in (None, Outcome.RESTORED, Outcome.REMOVED)
            if outcome in (None, Outcome.CHANGED):
                assert now.get(name, [None])[0] is last.get(name, [None])[0]
            if name in before and name in after and before[name][0] is not after[name][0]:
                assert outcome, "a variable that the agent rebound is not mentioned"


@pytest.mark.parametrize(
    ("code", "changed"),
    [
        ("df.pop('b')", "df"),
        ("xs.sort(); d.clear()", "d xs"),
        ("xs += [1]; arr *= 2; n += 1", "arr xs"),
        ("np.add(arr, 1, out=arr)", "arr"),
        ("import random; random.shuffle(xs)", "xs"),
        ("np.random.default_rng().shuffle(arr)", "arr"),
        ("ys = xs; ys.append(1)", "xs"),
        ("t = df\nif n: t = t.copy()\nt.loc[0, 'b'] = 1", "df"),
        ("for v in d.values(): v.append(1)", "d"),
        ("def f(t): t['z'] = 1\nf(df)", "df"),
        ("df['b'] = 0; df = df.dropna()", "df"),
        ("df.dropna(inplace=True)", "df"),
        ("df.dropna(inplace=False); df.add(1); df.b.add(1); np.sort(arr); sorted(xs)", ""),
        ("df = df.copy(); df['b'] = 0", ""),
        ("def f(xs): xs.sort()\nf([1])", ""),
        ("polar.sort('a'); polar.clear(); np.append(arr, 1)", ""),
        ("ys = list(xs); ys.sort(); [xs.pop() for xs in [[1]]]", ""),
        ("def (", ""),
    ],
)
def test_the_approval_foresees_changes_in_place(code, changed):
    nb = Notebook(
        f"df = {FRAME}; xs = [1]; d = {{}}; arr = np.ones(2); n = 1; polar = pl.DataFrame()"
    )
    assert CodeEffects(code, nb.ns).changed == set(changed.split())
