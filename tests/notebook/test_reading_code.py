"""What is found in code without running it."""

import warnings

import pytest

from antigravity_kernel.models.small.blocks import find_block
from antigravity_kernel.notebook.code.code_effects import CodeEffects
from antigravity_kernel.notebook.keeping.needs import needed_turns
from antigravity_kernel.notebook.page.kept_code import KeptCell, KeptCode
from antigravity_kernel.values.secrets.readers import built_from

WITH_MAGICS = [
    "%matplotlib inline\n{}",
    "!ls\n{}",
    "%%time\n{}",
    "%time {}",
    "%%capture printed\n%time {}",
]


@pytest.mark.parametrize("cell", WITH_MAGICS)
def test_a_magic_hides_no_change_from_the_approval_or_from_undo(cell):
    effects = CodeEffects(cell.format("rows.clear(); total = 0"), {"rows": [1], "total": 1})
    assert (effects.changed, effects.overwritten) == ({"rows"}, {"total"})


@pytest.mark.parametrize("cell", WITH_MAGICS)
def test_a_magic_hides_no_turn_that_kept_code_needs(cell):
    earlier = KeptCode((KeptCell(cell.format("total = 3")),))
    assert needed_turns(KeptCode((KeptCell("print(total)"),)), [earlier], {}) == [0]


@pytest.mark.parametrize("cell", ["%%bash\nrows.clear()", "%%time\nrows.clear(", "  a\n b\n%time"])
def test_what_is_not_python_changes_nothing(cell):
    assert CodeEffects(cell, {"rows": [1]}).changed == set()


@pytest.mark.parametrize("action", ["always", "error"])
def test_reading_code_gives_none_of_its_warnings(action):
    code = r"pattern = '\d' + token; print(pattern)"
    with warnings.catch_warnings(record=True, action=action) as given:
        assert CodeEffects(code, {"pattern": ""}).overwritten == {"pattern"}
        assert "token" in dict(built_from(code))["pattern"]
        assert find_block(code) == code
        assert given == []
        warnings.simplefilter("always")
        compile(code, "<the cell>", "exec")
        assert len(given) == 1
