"""What a user installs, which an editable install does not show."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = SETTINGS["tool"]["setuptools"]["package-dir"]


def test_the_wheel_holds_every_source_and_data_file_under_one_name(tmp_path):
    # From a copy, since a stale build folder would supply files that the settings forget.
    for folder in FOLDERS.values():
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        "/".join([*package.split("."), *path.relative_to(tmp_path / folder).parts])
        for package, folder in FOLDERS.items()
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    }
    assert {".py", ".jinja", ".js", ".css", ".html", ".json", ".csv"} <= {Path(f).suffix for f in expected}
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    built = subprocess.run([sys.executable, "-c", build], cwd=tmp_path, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    [path] = (tmp_path / "dist").iterdir()
    about = f"graphwright-{SETTINGS['project']['version']}.dist-info/"
    with zipfile.ZipFile(path) as wheel:
        assert {name for name in wheel.namelist() if not name.startswith(about)} == expected
        assert b"graphwright = graphwright.cli:main" in wheel.read(f"{about}entry_points.txt")


def _canonical(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def _imported():
    for path in (path for folder in FOLDERS.values() for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_dependencies_are_the_libraries_that_are_imported():
    declared, providers = set(map(_canonical, SETTINGS["project"]["dependencies"])), packages_distributions()
    # `distributed`, `neo4j` and `psycopg` come with extras.
    modules = set(_imported()) - sys.stdlib_module_names - {"graphwright", "distributed", "neo4j", "psycopg"}
    sources = {module: set(map(_canonical, providers.get(module, []))) for module in modules}
    assert [module for module, names in sources.items() if not names & declared] == []
    # LangChain imports the first by name, and LangServe the second without declaring it.
    # The third comes with sentence-transformers, but only from this version does it load weights safely.
    # The commands call the fourth once LangChain has imported it.
    unimported = {"langchain-openai", "sse-starlette", "torch", "langsmith"}
    assert declared - set().union(*sources.values()) == unimported
