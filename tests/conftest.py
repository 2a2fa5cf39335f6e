import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """Keep tests away from the developer's caches, keys and tracing."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GRAPHWRIGHT_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")):
                patch.delenv(name)
        patch.setenv("GRAPHWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
        # Tests run side by side, and llama.cpp's threads crawl when they have to share cores.
        patch.setenv("GRAPHWRIGHT_THREADS", "1")
        # Downloaded models stay where they are, though the folder for caches moves.
        caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        patch.setenv("HF_HOME", os.environ.get("HF_HOME") or f"{caches}/huggingface")
        for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("user")))
        yield


@pytest.fixture(scope="session")
def space():
    import graphwright as gw
    from graphwright.api.examples import EXAMPLES

    return gw.load(EXAMPLES / "space")


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder, and returns (status, stdout, stderr)."""
    from graphwright.cli import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    environment = dict(os.environ)
    yield run
    os.environ.clear()
    os.environ.update(environment)
