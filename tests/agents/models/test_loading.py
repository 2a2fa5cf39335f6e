import logging
import subprocess
import sys

import pytest
from standins import FunctionModel

from graphwright.agents.models import DEFAULT_LOCAL, load_model, loading, resolve_spec
from graphwright.graph_tools.errors import InputError


def test_the_default_is_the_environment_and_then_local(monkeypatch):
    assert load_model(None).name == f"local:{DEFAULT_LOCAL}"
    monkeypatch.setenv("GRAPHWRIGHT_MODEL", "none")
    assert load_model(None, cache=True) is None
    assert resolve_spec("local") == "local"


def test_a_model_is_passed_through():
    model = FunctionModel()
    assert load_model(model) is model


@pytest.mark.parametrize("spec", ["", "gpt-4o", "openai:", "local:", "none:x", 7])
def test_a_bad_value_lists_the_forms(spec):
    with pytest.raises(InputError, match="none, or PROVIDER:NAME"):
        load_model(spec)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_API_KEY", ""),
        ("OPENAI_API_KEY", "two\nlines"),
        ("OPENAI_BASE_URL", "localhost:8000"),
        ("GRAPHWRIGHT_MODEL_TIMEOUT", "soon"),
    ],
)
def test_bad_settings_are_named(monkeypatch, name, value):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name):
        load_model("openai:m")


def test_an_unused_key_is_mentioned_only_when_no_model_is_named(monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    loading._mention_key.cache_clear()
    with caplog.at_level(logging.INFO, "graphwright"):
        load_model("local")
        assert not caplog.text
        load_model(None)
    assert "--model openai:NAME" in caplog.text and "made-up" not in caplog.text


def test_naming_the_local_model_imports_nothing_heavy():
    script = "import sys, graphwright.agents.models as m; m.load_model('local'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "transformers", "openai", "huggingface_hub"} & set(modules)
