"""A slice of the seeded fault run."""

import sys

import pytest

import fault_run


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
def test_every_promise_holds_under_a_mix_of_faults(tmp_path):
    counts = fault_run.run(tmp_path, turns=40, seed=1, per_kernel=20)
    assert counts["done"] and counts["interrupt"] and counts["kill"]
