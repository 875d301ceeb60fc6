"""The set-up card, clicked through in JupyterLab."""

import json
import re
import socket

from browser import Notebook, Server, chromium
from real_model import require_runtime
from stand_in_hub import StandInHub


def test_a_key_and_a_download_from_the_card(tmp_path, model):
    require_runtime()
    with StandInHub() as hub, chromium() as browser:
        from playwright.sync_api import expect

        hub.add("owner/tiny", "tiny.litertlm", b"LITERTLM" + bytes(3_000_000))
        env = {"GOOGLE_GEMINI_BASE_URL": model.url, "HF_ENDPOINT": hub.url}
        with Server("lab", tmp_path, env) as server:
            cells = ["Say hello to me please", "%agent setup", "%agent model", "%agent setup"]
            notebook = Notebook(browser, server, "first", cells, "antigravity")
            model.script("Hello there.")
            notebook.run_all()
            page, first = notebook.page, notebook.output(0)
            expect(first).to_contain_text("Google trains on them")
            expect(first.get_by_role("link")).to_have_attribute(
                "href", "https://aistudio.google.com/apikey"
            )
            key = page.get_by_placeholder("Paste your Gemini API key")
            key.fill(f"?{model.key[:-1]}")
            notebook.button("Continue").click()
            expect(first).to_contain_text("did not accept the key")
            # Stand-ins are all that the widget's state holds, and they can be edited.
            expect(key).to_have_value(re.compile(f"^[^ -~]{{{len(model.key)}}}$"))
            for pressed in ("Home", "Delete", "End", model.key[-1]):
                key.press(pressed)
            key.press("Enter")
            expect(first).to_contain_text("Hello there.")

            notebook.button("This machine").click()
            page.get_by_placeholder("Optional").fill("owner/tiny")
            notebook.button("Continue").click()
            expect(notebook.output(1)).to_contain_text("Download tiny.litertlm (3 MB)")
            assert not hub.downloads
            notebook.button("Download").click()
            expect(notebook.output(2)).to_contain_text("The model is local:owner/tiny")
            assert len(hub.downloads) == 1

            notebook.button("Cancel").click()
            notebook.wait_until("idle")
            text = json.dumps(notebook.save())
            assert "Hello there." in text
            assert not any(word in text for word in (model.key[:-1], "widget-view"))
            assert model.key not in (tmp_path / "data/antigravity/setup.json").read_text()


def test_the_folders_key_and_then_another_model(tmp_path, model):
    env = model.env("anthropic")
    key = env.pop("ANTHROPIC_API_KEY")
    with chromium() as browser, Server("lab", tmp_path, env) as server:
        from playwright.sync_api import expect

        (server.folder / ".env").write_text(f"ANTHROPIC_API_KEY={key}\nANTHROPIC_BASE_URL=x\n")
        cells = ["Say hello to me please", "%agent setup"]
        notebook = Notebook(browser, server, "folder", cells, "antigravity")
        model.script("Hello there.")
        notebook.run_all()
        expect(notebook.output(0)).to_contain_text(f"It is sent only to {model.url}")
        notebook.button("Allow").click()
        expect(notebook.output(0)).to_contain_text("Hello there.")
        notebook.page.get_by_placeholder("Paste your API key").fill("a-wrong-key-123456")
        notebook.button("Continue").click()
        expect(notebook.output(1)).to_contain_text("invalid x-api-key). Check the key.")
        card = notebook.output(1)
        expect(card.get_by_label("Model")).to_have_value("scripted")

        model.models += [f"model-{number}" for number in range(30)]
        notebook.button("OpenAI-compatible server").click()
        expect(card.get_by_label("Key")).to_have_value("")
        card.get_by_label("Address").fill(model.url)
        card.get_by_label("Key").fill(key)
        notebook.button("Continue").click()
        card.get_by_role("listbox").select_option("model-29")
        expect(card.get_by_label("Model")).to_have_value("model-29")
        notebook.button("Continue").click()
        expect(card).to_contain_text(f"Using openai:model-29 at {model.url}/v1")

        notebook.run(1)
        expect(card.get_by_label("Address")).to_have_value(f"{model.url}/v1")
        with socket.create_server(("127.0.0.1", 0)) as silent:
            card.get_by_label("Address").fill(f"http://127.0.0.1:{silent.getsockname()[1]}")
            notebook.button("Continue").click()
            expect(card).to_contain_text("Checking")
            notebook.button("Cancel").click()
            expect(card.get_by_label("Address")).to_have_count(0)
        notebook.wait_until("idle")
        assert key not in json.dumps(notebook.save())
