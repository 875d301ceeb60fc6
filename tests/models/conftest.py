import asyncio

import pytest

from provider_client import Client
from scripted import ScriptedModel


@pytest.fixture(scope="module")
def server():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def model(server):
    server.reset()
    return server


@pytest.fixture
def client(model):
    with asyncio.Runner() as runner:
        client = Client(model, runner)
        yield client
        runner.run(client.http.close())
