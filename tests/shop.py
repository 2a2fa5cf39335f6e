"""A small model-written shop as related tables, and the ways in which people keep such tables."""

import csv
import sqlite3
from contextlib import closing

SCRIPT = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, zip TEXT);
CREATE TABLE staff (staff_id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, title TEXT,
    manager_id INTEGER REFERENCES staff (staff_id));
CREATE TABLE products (sku TEXT PRIMARY KEY, product_name TEXT, "Unit Price" NUMERIC(8, 2));
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id),
    staff_id INTEGER REFERENCES staff (staff_id), placed DATE);
CREATE TABLE order_lines (order_id INTEGER REFERENCES orders (id), sku TEXT REFERENCES products (sku),
    quantity INTEGER);
INSERT INTO customers VALUES (1, 'Acme', 'Norway', '0150'), (2, 'Birch, Inc.', 'Peru', NULL), (3,
'Cedar', 'Peru', '07');
INSERT INTO staff VALUES (1, 'Ann', 'Lee', 'Manager', NULL);
INSERT INTO staff VALUES (2, 'Bob', 'Ray', 'Clerk', 1), (3, 'Cy', 'Fox', 'Clerk', 1);
INSERT INTO products VALUES ('B-1', 'Bolt', 0.5), ('N-1', 'Nut', 0.25), ('W-1', 'Washer', 2);
INSERT INTO orders VALUES (1, 1, 2, '2024-01-05'), (2, 1, 3, '2024-02-01'), (3, 2, NULL, '2025-03-09'),
(10, 3, 2, NULL);
INSERT INTO order_lines VALUES (1, 'B-1', 10), (1, 'N-1', 4), (2, 'B-1', 2), (3, 'W-1', 1), (10, 'N-1', 2);
"""
TABLES = ("customers", "staff", "products", "orders", "order_lines")
QUERIES = [
    *(f"SELECT * FROM {table} ORDER BY 1, 2" for table in TABLES),
    """SELECT c.name, sum(quantity * "Unit Price") FROM customers c JOIN orders o ON o.customer_id = c.id
    JOIN order_lines l ON l.order_id = o.id JOIN products p USING (sku) GROUP BY 1 ORDER BY 2 DESC""",
    "SELECT a.last_name, b.last_name FROM staff a LEFT JOIN staff b ON a.manager_id = b.staff_id ORDER BY 1",
]


def as_sqlite(path, script=SCRIPT):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def rows_of(query, script=SCRIPT):
    """The header, and then the rows, as SQLite gives them."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        found = database.execute(query)
        return [[column[0] for column in found.description], *map(list, found)]


def as_folder(folder, empty="", **dialect):
    folder.mkdir()
    for table in TABLES:
        rows = [
            [empty if cell is None else cell for cell in row] for row in rows_of(f"SELECT * FROM {table}")
        ]
        with (folder / f"{table}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, **dialect).writerows(rows)
    return folder
