"""A short run of what `tests/random_editing.py` does at length."""

from random_editing import run


def test_no_answer_is_stale_and_harmless_edits_replay(tmp_path):
    counts = run(tmp_path, reruns=90, seed=3)
    assert counts["of those, replayed"] >= 0.95 * counts["after a harmless edit"] > 0
