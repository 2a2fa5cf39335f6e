"""Times the import of generated related tables at several sizes, and the schema of a very varied graph."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

import graphwright as gw


def write_tables(folder: Path, rows: int) -> None:
    """Customers, products, orders and their lines, with no declared key."""
    draw = np.random.default_rng(0)
    customers, products, orders, lines = (int(rows * share) for share in (0.05, 0.01, 0.24, 0.7))
    tables = {
        "customers": {"id": np.arange(customers), "name": [f"Customer {n}" for n in range(customers)]},
        "products": {"id": np.arange(products), "price": draw.integers(100, 9000, products) / 100},
        "orders": {
            "id": np.arange(orders),
            "customer_id": draw.integers(customers, size=orders),
            "placed": np.datetime64("2020-01-01") + draw.integers(2000, size=orders),
        },
        "order_lines": {
            "order_id": np.arange(lines) % orders,
            "product_id": (
                np.arange(lines) // orders + draw.integers(products, size=orders)[np.arange(lines) % orders]
            )
            % products,
            "quantity": draw.integers(1, 20, lines),
        },
    }
    for name, columns in tables.items():
        csv.write_csv(pa.table(columns), folder / f"{name}.csv")


def import_cost(rows: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder), rows)
        command = [sys.executable, "-m", "graphwright", "import", folder, "--out", f"{folder}/store"]
        _, status, used = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
        graph = gw.load(f"{folder}/store")
        if status or graph.edge_count < 0.93 * rows:
            raise SystemExit("The import failed, or missed a key.")
    return f"{rows:,} rows: {used.ru_utime + used.ru_stime:.1f} CPU seconds, {used.ru_maxrss / 1e6:.2f} GB"


def schema_seconds(
    nodes: int = 6000, types: int = 300, attributes: int = 400, relations: int = 1500
) -> float:
    draw = np.random.default_rng(0)
    ids = np.arange(nodes).astype(str)
    columns = {"id": ids, "type": [f"t{n % types}" for n in range(nodes)]}
    for number in range(attributes):
        values = draw.integers(1000, size=nodes)
        cells = values if number % 2 else [f"v{value}" for value in values]
        columns[f"a{number}"] = pa.array(cells, mask=draw.random(nodes) > 0.02)
    edges = {end: draw.choice(ids, 4 * nodes) for end in ("source", "target")}
    graph = gw.load(
        (pa.table(columns), pa.table(edges | {"relation": [f"r{n % relations}" for n in range(4 * nodes)]}))
    )
    started = time.process_time()
    assert len(graph.schema.types) == types
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000, 10_000_000])
    arguments = parser.parse_args()
    print(
        f"The schema of 6,000 nodes, 300 types, 400 attributes and 1,500 relations: {schema_seconds():.1f} s"
    )
    for rows in arguments.rows:
        print(import_cost(rows), flush=True)


if __name__ == "__main__":
    main()
