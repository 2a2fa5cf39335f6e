import json

import pytest
from huggingface_hub import constants

from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.hub import _needed_files, fetch_model, is_downloaded


@pytest.fixture(autouse=True)
def _offline_with_an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_a_cached_model_counts_only_with_every_part(tmp_path):
    repository = tmp_path / "models--owner--model"
    snapshot = repository / "snapshots" / ("a" * 40)
    (snapshot / "1_Pooling").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    shards = {"a": "model-1-of-2.safetensors", "b": "model-2-of-2.safetensors"}
    (snapshot / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    (snapshot / "modules.json").write_text(json.dumps([{"type": "Pooling", "path": "1_Pooling"}]))
    parts = [
        snapshot / f for f in ["config.json", "tokenizer.json", "1_Pooling/config.json", *shards.values()]
    ]
    for part in parts:
        part.touch()
    assert fetch_model("owner/model") == snapshot
    for part in parts:
        part.unlink()
        assert not is_downloaded("owner/model")
        part.touch()


def test_only_data_is_downloaded_and_the_weights_come_last():
    wanted = ["2_Dense/model.safetensors", "chat_template.jinja", "tokenizer.json", "model.safetensors"]
    others = ["pytorch_model.bin", "modeling.py", "onnx/config.json", "../config.json", "trainer_state.json"]
    assert _needed_files(sorted(wanted + others)) == wanted


def test_folders_and_failures(tmp_path):
    assert fetch_model(str(tmp_path)) == tmp_path
    with pytest.raises(ModelError, match="neither a folder nor"):
        fetch_model(str(tmp_path / "missing"))
    with pytest.raises(ModelError, match=r"HF_HUB_OFFLINE.*hf download "):
        fetch_model("owner/model")
