"""A floor under the small route's accuracy, on SmolLM3-3B's recorded replies to model-written questions.

`PYTHONPATH=tests python tests/workflows/counselor/test_recorded_replies.py` records them again.
"""

import json
import os
import random
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from scripts import with_small

import graphwright as gw
from graphwright.agents.models import load_model
from graphwright.agents.models.base import Reply, Usage
from graphwright.graph_tools.query.grading import rows_in, same_rows

RECORDED = Path(__file__).parents[2] / "fixtures" / "recorded-replies.json"
JOINED = "FROM loan JOIN book USING (book_id) JOIN member USING (member_id)"
QUESTIONS = {
    "For each genre, what is the average number of pages?": "SELECT genre, avg(pages) FROM book GROUP BY 1",
    "List the title and year of books with over 500 pages.": "SELECT title, year FROM book WHERE pages > 500",
    "What are the lowest and highest ages of members?": "SELECT min(age), max(age) FROM member",
    "Which city has the most members?": "SELECT city FROM member GROUP BY 1 ORDER BY count(*) DESC LIMIT 1",
    "Show each member's name and total fine.": f"SELECT name, sum(fine) {JOINED} GROUP BY member_id",
    "How many loans are there for each genre?": f"SELECT genre, count(*) {JOINED} GROUP BY 1",
    "Which genres have at least 6 books?": "SELECT genre FROM book GROUP BY 1 HAVING count(*) >= 6",
    "Give the name and age of members in oslo.": "SELECT name, age FROM member WHERE city = 'Oslo'",
    "What is the total penalty on poetry loans?": f"SELECT sum(fine) {JOINED} WHERE genre = 'poetry'",
    "Which books have more pages than the average?": (
        "SELECT title FROM book WHERE pages > (SELECT avg(pages) FROM book)"
    ),
    "Show the title and pages of books whose title contains 'Winter'.": (
        "SELECT title, pages FROM book WHERE title LIKE '%Winter%'"
    ),
    "What is the average fine of members older than 50?": f"SELECT avg(fine) {JOINED} WHERE age > 50",
    "What is the average price of the books in each genre?": None,
    "How many illustrated books are there in each genre?": None,
    "Which librarians handled the loans of Ada Berg?": None,
}


def library(path):
    draw = random.Random(3)
    titles = [
        f"{a} {b}"
        for a in ("Winter", "Salt", "Paper", "Quiet")
        for b in ("Road", "Sea", "Hours", "Fox", "Bell")
    ]
    names = [f"{a} {b}" for a in ("Ada", "Bo", "Cy", "Di") for b in ("Berg", "Falk", "Moe")]
    genres, cities = ("poetry", "crime", "crime", "history"), ["Oslo"] * 6 + ["Bergen"] * 4 + ["Molde"] * 2
    rows = {
        "book (book_id INTEGER PRIMARY KEY, title TEXT, genre TEXT, year INT, pages INT)": [
            (n, title, draw.choice(genres), draw.randint(1950, 2020), draw.randint(80, 700))
            for n, title in enumerate(titles, 1)
        ],
        "member (member_id INTEGER PRIMARY KEY, name TEXT, city TEXT, age INT)": [
            (n, name, cities[n - 1], draw.randint(15, 80)) for n, name in enumerate(names, 1)
        ],
        "loan (loan_id INTEGER PRIMARY KEY, book_id INT REFERENCES book, "
        "member_id INT REFERENCES member, fine INT)": [
            (n, draw.randint(1, 20), n % 12 + 1, draw.randint(1, 40)) for n in range(1, 51)
        ],
    }
    with closing(sqlite3.connect(path)) as database, database:
        for table, cells in rows.items():
            database.execute(f"CREATE TABLE {table}")
            database.executemany(
                f"INSERT INTO {table.split()[0]} VALUES ({', '.join('?' * len(cells[0]))})", cells
            )
    return path


class Tape:
    """Replies go by the question and their order, so a reworded prompt needs no new recording."""

    name = "recorded"

    def __init__(self, replies, model=None):
        self.replies, self.model, self.question, self.calls = replies, model, None, Counter()

    def load(self):
        pass

    def write(self, prompt, schema, **options):
        kept = self.replies.setdefault(f"{prompt.role}: {self.question}", [])
        if self.model:
            kept.append(self.model.write(prompt, schema, **options).value)
        self.calls[prompt.role, self.question] += 1
        return Reply(kept[: self.calls[prompt.role, self.question]][-1], Usage(1))

    def score(self, prompt, options):
        if self.model:
            self.replies[prompt.user] = self.model.score(prompt, options).value
        return Reply(self.replies[prompt.user], Usage(1))


def outcomes(folder, tape):
    path, found = library(folder / "library.sqlite"), Counter()
    counselor = with_small(path, tape)
    for tape.question, query in QUESTIONS.items():
        result = counselor.invoke({"question": tape.question})
        assert result["status"] != "error", result["text"]
        program = result["program"] or (result["reading"] or {}).get("program")
        with closing(sqlite3.connect(path)) as database:
            gold = query and [list(row) for row in database.execute(query)]
        is_right = bool(query and program) and same_rows(rows_in(gw.run(path, program)), gold)
        found["answer" if result["status"] == "answered" else "guess", is_right] += 1
    return found


def test_the_default_models_replies_give_right_answers(tmp_path):
    found = outcomes(tmp_path, Tape(json.loads(RECORDED.read_text(encoding="utf-8"))))
    assert found["answer", True] >= 9 and found["answer", True] + found["guess", True] >= 11
    assert not found["answer", False]


if __name__ == "__main__":
    recording = Tape({}, load_model("local", cache=True))
    recording.model.load()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GRAPHWRIGHT_HOME"] = scratch  # Where no verdict on a word is remembered.
        print(outcomes(Path(scratch), recording))
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in recording.replies.items())
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
