"""Tools, results and arguments of the kinds that break agents, from the cell to the model."""

import pytest

from kernels import result
from scripted import Call

TOOLS = '''
from __future__ import annotations
import decimal, pydantic
from antigravity_kernel import agent, tool

class Node(pydantic.BaseModel):
    name: str
    children: list[Node] = []

@tool
def anything(**options): return sorted(options.items())
@tool
def bare(a, b=2): return [a, b]
@tool
def free(data: dict): return data
@tool
def count(tree: Node) -> int:
    """Count the nodes."""
    return 1 + sum(map(count, tree.children))
@tool
def größe(länge: float): return länge * 2

class Unprintable:
    def __repr__(self): raise ValueError("no")
class Unspeakable(Exception):
    def __str__(self): raise ValueError("no")
cycle = {"name": "loop"}
cycle["self"] = cycle
deep = []
for _ in range(100_000): deep = [deep]
def forever():
    while True: yield 7
values = [
    Node, float("nan"), b"\\xff\\x00abc", {3, 1, 2}, forever(), cycle, decimal.Decimal("1.10"),
    {(1, 2): "pair"}, None, "", "lone \\ud800", 10**5000, deep, Unprintable(),
]
@tool
def give(number: int): return values[number]
errors = [StopIteration(), GeneratorExit(), Unspeakable(), RecursionError(), MemoryError()]
@tool
def fail(number: int): raise errors[number]
'''


@pytest.mark.parametrize("service", ["gemini", "openai"])
def test_odd_signatures_results_and_errors_reach_the_model(start, model, service):
    nb = start(service)
    nb.run(TOOLS)

    def use(*calls):
        model.script(list(calls), "Done.")
        nb.run("Please use the tools")
        return [str(result(model.requests[-1], n)) for n in range(len(calls))]

    use(Call("bare", a=0))
    (size,) = [
        name for name in model.requests[-1].tools if name.startswith("gr") and "_s" not in name
    ]
    (length,) = model.requests[-1].tools[size]["parameters"]["properties"]
    tree = {"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]}
    anything, bare, free, count, doubled = use(
        Call("anything", colour="red"),
        Call("bare", a={"x": None}),
        Call("free", data={"": [1, {"é": True}]}),
        Call("count", tree=tree),
        Call(size, **{length: 2}),
    )
    assert "colour" in anything and "x" in bare and "é" in free and (count, doubled) == ("3", "4.0")
    wanted = [
        "Node",
        "nan",
        "abc",
        "1",
        "7",
        "loop",
        "1.10",
        "pair",
        "",
        "",
        "lone",
        "",
        "[",
        "Unp",
    ]
    given = use(*(Call("give", number=number) for number in range(len(wanted))))
    assert all(part.lower() in text.lower() for part, text in zip(wanted, given, strict=True)), (
        given
    )
    assert all("output" in response for _, response in model.requests[-1].results)
    kinds = ["StopIteration", "GeneratorExit", "Unspeakable", "RecursionError", "MemoryError"]
    failed = use(*(Call("fail", number=number) for number in range(len(kinds))))
    assert all(kind in text for kind, text in zip(kinds, failed, strict=True)), failed

    odd = [None, True, -1, 1e300, "", "\0", "\ud800", "x" * 10_000, [], [None], {"": {}}]
    calls = [Call("view_file", AbsolutePath=each, StartLine=each) for each in odd]
    calls += [Call("grep_search", SearchPath=".", Query="a", Includes=each) for each in odd]
    calls += [
        Call("find_by_name", SearchDirectory=".", Pattern=each, Excludes=each) for each in odd
    ]
    calls += [
        Call("find_by_name", SearchDirectory=".", Pattern="*", Excludes=[each]) for each in odd
    ]
    calls += [Call("describe_variable", name=each) for each in odd]
    calls += [Call("read_url_content", Url=each) for each in odd]
    assert len(use(*calls)) == len(calls)
    nb.save()
    nb.restart()
    nb.run("Do you remember all that?")
    assert "pair" in model.requests[-1].text and not model.refused
