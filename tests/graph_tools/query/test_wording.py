import pytest

from graphwright.graph_tools.query.interpreter import Interpreter
from graphwright.graph_tools.query.program import call
from graphwright.graph_tools.query.sql.wording import query_in_words
from graphwright.graph_tools.ranker.phrasing import phrase


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (
            "SELECT city, avg(unitPrice) FROM shop WHERE blood = 'O-' GROUP BY 1 ORDER BY 2 DESC LIMIT 3",
            'the city and the average unit price, from shop, where the blood is "O-", for each city, '
            "ordered by the average unit price (highest first), keeping the first 3",
        ),
        (
            "SELECT count(*) FROM moon m LEFT JOIN planet p ON m.orbits = p.id WHERE p.name NOT LIKE 'M%'",
            "the number of rows, from moon, with any planet (where the moon's orbits is the planet's id), "
            'where the planet\'s name does not start with "M"',
        ),
        (
            "SELECT DISTINCT a FROM t WHERE b IS NOT NULL AND (c NOT IN (SELECT c FROM u) OR NOT d >= 2)",
            "the a, from t, where the b is not missing and "
            "(the c is not among (the c, from u) or the d is below 2), without repeats",
        ),
        ("(SELECT * EXCLUDE (a) FROM t) LIMIT 2", "(`* EXCLUDE (a)`, from t), keeping the first 2"),
        ("SELECT a FROM t EXCEPT SELECT a FROM u", "(the a, from t) except (the a, from u)"),
        (
            "SELECT sum(a * b), c % 2 FROM t",
            "the total of (the a times the b) and `c % 2`, from t",
        ),
    ],
)
def test_a_query_is_said_with_all_its_conditions(query, words):
    assert query_in_words(query) == words


def test_a_program_is_said_through_its_query(space):
    moons = call("neighbors", call("retrieve", "Mars"), "orbits", "in")
    words = phrase(Interpreter(space), call("sql", "SELECT max(radius_km) FROM input1", moons))
    assert words == "the highest radius km, from input1; input1 is the moon that orbits Mars"
