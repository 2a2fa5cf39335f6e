from contextlib import ExitStack

import pytest
from faults import write_job
from standins import openai_server


@pytest.fixture
def truth(tmp_path):
    return write_job(tmp_path, 12)


@pytest.fixture
def serve(monkeypatch):
    """Serves a function as the model that `openai:m` names."""
    with ExitStack() as stack:

        def started(reply):
            server = stack.enter_context(openai_server(reply))
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            return server

        yield started
