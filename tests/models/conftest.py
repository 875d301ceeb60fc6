import asyncio

import pytest

from provider_client import Client


@pytest.fixture
def model(model, shared_model):
    """One server does for all the tests of a file."""
    return model


@pytest.fixture
def client(model):
    with asyncio.Runner() as runner:
        client = Client(model, runner)
        yield client
        runner.run(client.http.close())
