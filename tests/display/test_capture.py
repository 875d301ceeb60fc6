"""What the model gets of what code prints."""

from hypothesis import given
from hypothesis import strategies as st

from antigravity_kernel.system.output_text import OutputText
from scripted import Call
from turns import use

BARS = """from tqdm import tqdm
import sys
for _ in tqdm(range(1500), mininterval=0, miniters=1, file=sys.{0}): pass
print("accuracy 0.93125")
for epoch in (bar := tqdm(range(3), "Fit", mininterval=0, file=sys.{0})):
    for _ in tqdm(range(500), mininterval=0, miniters=1, leave=False, file=sys.{0}): pass
    print("epoch", epoch)
    bar.set_postfix(loss=epoch / 4)"""
FORKS = """import multiprocessing
def work(n): print("worker", n, flush=n % 2)
pool = multiprocessing.get_context("fork").Pool(2)
print("before"); pool.map(work, range(4)); print("after")"""


def test_results_get_past_bars_and_out_of_children(start, model):
    nb = start(PYTEST_CURRENT_TEST=None)  # with it, ipykernel leaves the descriptors alone
    systems = [f"import os; _ = os.system('seq {n}; echo oops >&2')" for n in (1, 2, 3, 2000)]
    programs = [
        BARS.format("stderr"),
        BARS.format("stdout"),
        FORKS,
        "_ = pool.map(work, [7]); pool.terminate()",
        "print('Wall time: 3 days')\n%time x = 1",
        *systems,
    ]
    nb.run("%agent allow run_python")
    results, _ = use(nb, model, *(Call("run_python", code=code) for code in programs))
    on_stderr, on_stdout, forked, pooled, timed, *children = results
    for told in on_stderr, on_stdout:
        lines = [line for line in told.split("\n") if line]
        assert lines == ["accuracy 0.93125", "epoch 0", "epoch 1", "epoch 2", "Fit: 3/3 [loss=0.5]"]
    first, *workers, last = forked.split("\n")
    assert [first, *sorted(workers), last] == [
        "before",
        *(f"worker {n}" for n in range(4)),
        "after",
    ]
    assert pooled == "worker 7"
    assert timed.startswith("Wall time: 3 days\nCPU times: ") and timed.count("Wall time") == 2
    for told, count in zip(children, (1, 2, 3, 2000), strict=True):
        assert sorted(told.split("\n")) == sorted([*map(str, range(1, count + 1)), "oops"])

    nb.run("print('Wall time: 3 days')\n%time x = 1")
    nb.run("How long did that take?")
    assert "Output:\nWall time: 3 days\nCPU times: " in model.requests[-1].text


@given(
    st.lists(st.sampled_from(["a", "bc", " ", "\n", "\r", "\r\n", "\x1b[31m"])), st.integers(1, 9)
)
def test_it_does_not_matter_how_the_text_is_cut_into_writes(pieces, size):
    text, whole, in_parts = "".join(pieces), OutputText(1000), OutputText(1000)
    whole.add("stdout", text)
    for start in range(0, len(text), size):
        in_parts.add("stdout", text[start : start + size])
    assert str(in_parts) == str(whole) and not {"\r", "\x1b"} & set(str(whole))


def test_a_bar_is_there_for_the_user_until_it_ends():
    text, bar = OutputText(1000), " 50%|#  | 1/2 [00:01<00:01, 1.0it/s]"
    text.add("stderr", f"fitting\n\r  0%|   | 0/2 [00:00<?, ?it/s]\r{bar}")
    assert (str(text), text.bars) == ("fitting", bar)
    text.add("stderr", "\n")
    assert (str(text), text.bars) == ("fitting", "")


def test_long_output_keeps_both_ends_and_counts_the_rest():
    text = OutputText(4)
    for piece in ("abc\n", "x" * 100, "\nxyz\n"):
        text.add("stdout", piece)
    assert str(text) == "abc\n\n[… 101 characters left out …]\nxyz"
