"""Our imports hold the garbage collector back, and leave it as the user had it."""

import gc
import weakref

import pytest

from antigravity_kernel.system.garbage import few_collections


class Knot:
    def __init__(self):
        self.itself = self


@pytest.fixture(autouse=True)
def thresholds():
    usual = gc.get_threshold()
    yield usual
    gc.set_threshold(*usual)


def test_garbage_from_meanwhile_is_still_collected_later(thresholds):
    with few_collections():
        knots = [weakref.ref(Knot()) for _ in range(10_000)]
        assert all(knot() for knot in knots)
    assert gc.get_threshold() == thresholds
    gc.collect()
    assert not any(knot() for knot in knots)


def test_what_the_user_sets_stands():
    gc.set_threshold(0)
    with few_collections():
        assert gc.get_threshold()[0] == 0
        gc.set_threshold(123)
        gc.freeze()
    frozen = gc.get_freeze_count()
    gc.unfreeze()
    assert frozen and gc.get_threshold()[0] == 123
