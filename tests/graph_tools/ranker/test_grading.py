import pytest

from graphwright.graph_tools.query.grading import is_exact


@pytest.mark.parametrize(
    ("answer", "gold", "exact"),
    [
        (["B", "a"], "A, b", True),
        (["a"], "a, b", False),
        (["a", "b", "c"], ["a", "b"], False),
        (["Smith, Jo", "Lee"], "Lee, Smith, Jo", True),
        (["2.50", "15"], ["2.5", "15.0"], True),
        (["007"], ["7"], False),
        ([], "", True),
    ],
)
def test_exact_means_the_same_set(answer, gold, exact):
    assert is_exact(answer, gold) is exact
