"""What we use of Jupyter's insides is in one package, is checked, and can be done without."""

import ast
import re
from pathlib import Path

import comm.base_comm
import ipykernel.ipkernel
import IPython.core.interactiveshell
import ipywidgets
import pytest
import zmq.eventloop.zmqstream

import antigravity_kernel
from antigravity_kernel.jupyter import compatibility, private_names
from display.client import Client, kernel

PACKAGE = Path(antigravity_kernel.__file__).parent
PRIVATE = re.compile(r"_[a-z]\w*[a-z0-9]")  # protocols such as `_repr_html_` are public
OF_PYTHON_ITSELF = {"_getframe", "_current_frames", "_exit"}


def private_names_used(path):
    """Attributes of others, keywords and strings, less what the file itself defines."""
    used, own = set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name, ctx=ast.Store()):
                own.add(name)
            case ast.Attribute(value=ast.Name(id="self" | "cls")):
                pass
            case ast.FunctionDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                own.add(name)
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)) | ast.alias(name=name):
                used.add(name)
            case ast.Constant(value=str(name)):
                used.add(name)
    return set(filter(PRIVATE.fullmatch, used - own))


def test_only_the_jupyter_package_uses_them_and_it_lists_each():
    folders = [Path(each.__file__).parent for each in (ipykernel, ipywidgets.widgets, comm)]
    files = [path for folder in folders for path in folder.glob("*.py")]
    files += [
        Path(each.__file__) for each in (IPython.core.interactiveshell, zmq.eventloop.zmqstream)
    ]
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    theirs = set(re.findall(r"(?:def |self\.|^ *)(_\w+) ?[(=:]", source, re.MULTILINE))
    listed = {name for each in private_names.ALL for name in each.names}
    assert listed <= theirs
    for path in PACKAGE.rglob("*.py"):
        if path.parent.name == "jupyter":
            assert private_names_used(path) - OF_PYTHON_ITSELF <= listed, path
        elif "values" not in path.relative_to(PACKAGE).parts:  # it reads the insides of pandas
            assert not private_names_used(path) & theirs, path


def test_the_installed_versions_have_them_all():
    assert compatibility.faults_of_a_new_kernel() == []


@pytest.fixture(scope="module")
def running_kernel(tmp_path_factory):
    with kernel(tmp_path_factory.mktemp("kernel")) as started:
        Client(*started).run("""import ipywidgets
from unittest import mock
from antigravity_kernel.jupyter import compatibility
k = get_ipython().kernel""")
        yield started


@pytest.mark.parametrize(
    ("owner", "name", "typed"),
    [
        ("k.shell_stream", "_recv_callback", True),
        ("k", "_publish_status", True),
        ("ipywidgets.Widget", "_handle_msg", True),
        ("ipywidgets.Widget", "_view_count", True),
        ("ipywidgets.DOMWidget", "_dom_classes", True),
        ("type(k)", "_aborting", False),
        ("type(k)", "_allow_stdin", False),
    ],
)
def test_without_one_the_check_names_it_and_approvals_still_work(
    running_kernel, owner, name, typed
):
    page = Client(*running_kernel)
    request = page.start(f"""with mock.patch.object({owner}, {name!r}, None):
    faults = compatibility.faults(k)
    play(approval())""")
    if typed:
        page.type_in("y")
    else:
        page.click("Allow")
    page.finish(request)
    assert page.decisions() == [("allow", "", None)] and bool(page.count("comm_open")) != typed
    (fault,) = page.value("faults")
    assert name in fault


def test_buttons_work_whatever_the_kernels_functions_are_called(running_kernel):
    page = Client(*running_kernel)
    page.run("""for owner in (*type(k).__mro__, *type(k.shell).__mro__):
    for function in vars(owner).values():
        if type(function) is type(play):
            function.__code__ = function.__code__.replace(co_name="renamed")""")
    request = page.start("play(approval())")
    page.click("Allow")
    page.finish(request)
    assert page.decisions() == [("allow", "", None)]
