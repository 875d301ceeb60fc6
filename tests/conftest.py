import pytest
from hypothesis import HealthCheck, settings

from browser import Notebook, Server, chromium
from kernels import Kernel, environment
from scripted import ScriptedModel

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture
def model(request):
    """With nothing scripted. A test that uses a lasting server, such as `lab`, gets that one's."""
    if "shared_model" in request.fixturenames:
        shared = request.getfixturevalue("shared_model")
        shared.reset()
        yield shared
    else:
        with ScriptedModel() as scripted:
            yield scripted


@pytest.fixture
def folder(tmp_path):
    """The notebook's folder."""
    path = tmp_path / "my analysis é"
    path.mkdir()
    return path


@pytest.fixture
def start(tmp_path, folder, model):
    """Starts real kernels that talk to the scripted model. Keywords in capitals are variables."""
    started = []

    def start(service="gemini", folder=folder, **options):
        extra = {name: options.pop(name) for name in list(options) if name.isupper()}
        env = environment(tmp_path / "home", model.env(service), extra)
        started.append(Kernel(folder, env, **options))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def nb(start):
    return start()


@pytest.fixture(scope="module")
def shared_model():
    """For a server that outlasts one test."""
    with ScriptedModel() as running:
        yield running


@pytest.fixture(scope="module")
def lab(tmp_path_factory, shared_model):
    with Server("lab", tmp_path_factory.mktemp("lab"), shared_model.env()) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def open_notebook(browser, lab, model):
    """Opens notebooks in tabs, which are closed when the test ends."""
    opened = []

    def open_notebook(name, cells=None, server=lab, kernel="antigravity", **options):
        opened.append(Notebook(browser, server, name, cells, kernel, **options))
        return opened[-1]

    yield open_notebook
    for notebook in opened:
        notebook.close()
