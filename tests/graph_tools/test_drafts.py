import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import graphwright as gw
from graphwright.agents.models import files
from graphwright.graph_tools.drafts import draft_folder
from graphwright.jobs.outputs import write_csv

WRITER = """
import sys
from pathlib import Path
from graphwright.graph_tools.drafts import draft_folder
with draft_folder(Path(sys.argv[1])) as draft:
    (draft / "half").write_text("half")
    print(draft, flush=True)
    input()
"""


@pytest.mark.parametrize("job", ["out", "import", "refresh", "open", "model"])
def test_the_next_run_clears_a_killed_runs_draft_and_never_a_live_one(job, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHWRIGHT_HOME", str(tmp_path))
    (tmp_path / "edges.csv").write_text("source,target\na,b\n")
    gw.save(tmp_path / "edges.csv", store := tmp_path / "store")
    (models := tmp_path / "models").mkdir()
    (models / files._CONVERTED).touch()
    folder, run = {
        "out": (tmp_path, lambda: write_csv(tmp_path / "out.csv", ["a"], [])),
        "import": (tmp_path, lambda: gw.save(tmp_path / "edges.csv", tmp_path / "other")),
        "refresh": (store, lambda: gw.refresh(store)),
        "open": (store, lambda: gw.load(store)),
        "model": (models, lambda: files.gguf_file(files.DEFAULT_LOCAL)),
    }[job]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, folder], text=True, **pipes) as writer:
        half = folder / writer.stdout.readline().strip() / "half"
        run()
        assert half.exists()
        writer.kill()
    run()
    assert not list(tmp_path.rglob(".graphwright-*"))


def test_data_that_no_manifest_names_is_cleared(space, tmp_path):
    gw.save(space, tmp_path)
    (orphan := tmp_path / "graphwright-data-0123456789ab").mkdir()
    gw.save(space, tmp_path)
    assert not orphan.exists() and len(list(tmp_path.iterdir())) == 2


def test_writers_that_race_keep_their_drafts(tmp_path):
    def write(number):
        with draft_folder(tmp_path) as draft:
            (draft / "file").write_text(str(number))
            (draft / "file").replace(tmp_path / str(number))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(200)))
    assert len(list(tmp_path.iterdir())) == 200
