import json
from contextlib import contextmanager
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants

from graphwright.agents.models.files import _PUBLISHED, DEFAULT_LOCAL, gguf_file
from graphwright.graph_tools.errors import ModelError
from graphwright.graph_tools.hub import _needed_files, fetch_model, is_downloaded

_FILE_URL = "/{repo_id}/resolve/{revision}/{filename}"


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


def test_only_data_is_downloaded():
    wanted = ["2_Dense/model.safetensors", "chat_template.jinja", "tokenizer.json", "model.safetensors"]
    others = ["pytorch_model.bin", "modeling.py", "onnx/config.json", "../config.json", "trainer_state.json"]
    assert _needed_files(sorted(wanted + others)) == sorted(wanted)


def test_folders_and_failures(tmp_path):
    assert fetch_model(str(tmp_path)) == tmp_path
    with pytest.raises(ModelError, match="neither a folder nor"):
        fetch_model(str(tmp_path / "missing"))
    with pytest.raises(ModelError, match=r"HF_HUB_OFFLINE.*hf download "):
        fetch_model("owner/model")


@contextmanager
def hub_serving(monkeypatch, repositories):
    """A hub on loopback. A repository is its files' texts, or a status. Yields what was fetched."""
    fetched, commit = [], "a" * 40

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            owner, name, *rest = urlsplit(self.path).path.removeprefix("/api/models")[1:].split("/")
            files, status, body = repositories.get(f"{owner}/{name}", 404), 200, ""
            if isinstance(files, int):
                status = files
            elif rest[:1] == ["tree"]:
                body = json.dumps(
                    [{"type": "file", "path": f, "size": len(files[f]), "oid": f} for f in files]
                )
            elif rest[:1] == ["resolve"]:
                body = files[rest[-1]]
                fetched.append(rest[-1])
            else:
                body = json.dumps({"id": name, "sha": commit})
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", sha1(body.encode()).hexdigest())
            self.end_headers()
            self.wfile.write(body.encode() * (self.command == "GET"))

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(constants, "ENDPOINT", url := f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + _FILE_URL)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        try:
            yield fetched
        finally:
            server.shutdown()


def test_a_repositorys_own_gguf_file_is_fetched_once(monkeypatch):
    files = {"m-Q8_0.gguf": "8", "m-Q4_K_M.gguf": "4", "model.safetensors": "weights"}
    with hub_serving(monkeypatch, {"owner/model": files}) as fetched:
        assert gguf_file("owner/model").read_text() == "4"
    assert set(fetched) == {"m-Q4_K_M.gguf"} and gguf_file("owner/model").read_text() == "4"


@pytest.mark.parametrize(
    ("status", "words", "wanted"), [(503, "HTTP 503", set()), (404, "architecture", {"config.json"})]
)
def test_no_weights_are_fetched_after_a_passing_failure_or_for_nothing(monkeypatch, status, words, wanted):
    files = {"config.json": '{"model_type": "own"}', "model.safetensors": "weights"}
    served = hub_serving(monkeypatch, {_PUBLISHED: status, DEFAULT_LOCAL: files})
    with served as fetched, pytest.raises(ModelError, match=words):
        gguf_file(DEFAULT_LOCAL)
    assert set(fetched) == wanted
