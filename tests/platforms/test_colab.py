"""A plain kernel, addressed as Colab addresses it.

`.ci/run` runs these on Colab's versions of ipykernel, IPython and ipywidgets, and
`scripts/colab.sh` in Colab's own kernel class.
"""

import pytest

from display.client import VIEW, Client
from kernels import OPTIONS, result
from scripted import Call, Stall, Think

# For a kernel of another class. It asks the page in the way that Colab's module does.
USERDATA = """
import sys, types
userdata = sys.modules["google.colab.userdata"] = types.ModuleType("userdata")
sys.modules["google.colab"] = types.ModuleType("colab")
userdata.SecretNotFoundError, userdata.NotebookAccessError = KeyError, PermissionError
def get(name, k=get_ipython().kernel):
    request, metadata = {"request": {"key": name}}, {"colab_msg_id": 0}
    k.session.send(k.iopub_socket, "colab_request", request, metadata=metadata)
    reply = k.session.recv(k.stdin_socket, 0)[1]["content"]["value"]["data"]
    if not reply["access"]:
        raise PermissionError if reply["exists"] else KeyError
    return reply["payload"]
userdata.get = get
"""


class Page(Client):
    def __init__(self, nb):
        super().__init__(nb.manager, nb.client)
        self.secrets, self.granted, self.secrets_asked = {}, True, []
        if not OPTIONS:
            self.run(USERDATA)
        self.run("%load_ext antigravity")

    def start(self, code, **options):
        return super().start(code, {"colab": {"cell_id": f"id{hash(code)}"}}, **options)

    def _receive(self, message):
        super()._receive(message)
        if message["msg_type"] == "colab_request":
            self.secrets_asked.append(name := message["content"]["request"]["key"])
            exists = name in self.secrets
            data = {"exists": exists, "access": exists and self.granted}
            data["payload"] = self.secrets.get(name) if data["access"] else None
            number = message["metadata"]["colab_msg_id"]
            self._channels.input({"type": "colab_reply", "colab_msg_id": number, "data": data})


@pytest.fixture
def nb(start):
    return start(python=True, notebook=None, GEMINI_API_KEY=None)


def test_a_job_with_the_key_from_the_secrets_panel(nb, model, tmp_path):
    page = Page(nb)
    page.secrets = {"GOOGLE_API_KEY": model.key, "SHOP": "pelican-umbrella-93"}
    page.granted = False
    page.finish(page.start("%%agent\nHello"), may_fail=True)
    (error,) = (each["content"] for each in page.messages if each["msg_type"] == "error")
    assert "no access to the secret GOOGLE_API_KEY" in error["evalue"] and not model.requests

    page.granted = True
    page.run("import sys\nsales = [3, 4]\nword = sys.modules['google.colab.userdata'].get('SHOP')")
    code = "total = sum(sales); print(word); total"
    model.script([Think("Add them."), Call("run_python", code=code)], ["It is 7", Stall()])
    request = page.start("%%agent\nWhat is the total of @sales?")
    page.sees("run_python")
    fold = page.find(_model_name="AccordionModel")
    assert page.widgets[fold]["selected_index"] is None
    page.click("Allow")
    page.sees("It is 7")
    page.click("Stop")
    page.finish(request, may_fail=True)
    assert page.value("total") == 7 and "7" in result(model.requests[-1])
    assert not page.widgets and not any(VIEW in each.get("data", {}) for each in page.outputs)

    asked = len(page.secrets_asked)
    model.script("Again 7.")
    page.run("%%agent\nAnd again?")
    assert "Again 7." in page.text and len(page.secrets_asked) == asked
    assert len(model.requests[-1].prompts) == 2
    stored = [path.read_bytes() for path in (tmp_path / "home/data").rglob("*") if path.is_file()]
    seen = [model.requests[-1].text, page.text, *map(str, stored)]
    assert not any(secret in text for secret in page.secrets.values() for text in seen)

    assert nb.complete("%agent allow run_co") == ["%agent allow run_command"]
    assert nb.complete("%%agent\nPlot @sal") == ["%%agent\nPlot @sales"]
    assert "sales" in nb.complete("sal")


def test_without_a_secret_the_card_asks_for_a_key(nb, model):
    page = Page(nb)
    model.script("Hello back.")
    request = page.start("%%agent\nHello")
    page.set(page.find(_model_name="PasswordModel"), value=model.key)
    page.click("Continue")
    page.finish(request)
    assert "Hello back." in page.text
    assert page.secrets_asked == ["GEMINI_API_KEY", "GOOGLE_API_KEY"]
