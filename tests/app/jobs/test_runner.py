import stat

import pytest

from graphwright.agents.models.base import Usage
from graphwright.graph_tools.errors import GraphwrightError
from graphwright.jobs.batch import Pace, open_batch
from graphwright.jobs.outputs import write_csv


def failing_on(cursed, seen):
    def work(item):
        seen.append(item)
        return {"status": "error" if item in cursed else "answered", "reason": "model_failed"}

    return work


def test_items_that_fail_every_time_do_not_keep_a_resumed_run_from_the_rest():
    work = failing_on(range(40), [])
    with pytest.raises(GraphwrightError, match="30 items in a row"), open_batch("cursed", Pace()) as batch:
        batch.map("Working", work, list(range(60)))
    with open_batch("cursed", Pace()) as batch:
        statuses = [result["status"] for result in batch.map("Working", work, list(range(60)))]
    assert statuses == ["error"] * 40 + ["answered"] * 20


def test_a_run_with_no_output_file_retries_only_its_failures():
    for cursed, expected in (([2], [0, 1, 2, 3]), ([], [2]), ([], [0, 1, 2, 3])):
        with open_batch("piped", Pace()) as batch:
            batch.map("Working", failing_on(cursed, seen := []), [0, 1, 2, 3])
        assert seen == expected


def test_tokens_spent_on_a_cluster_count_when_the_run_is_resumed():
    for spent in (0, 30, 60):
        with open_batch("charged", Pace(), keep=True) as batch:
            assert batch.limiter.tokens == spent
            batch.ledger.charge(Usage(1, 20, 10))


def test_a_private_output_stays_private_when_it_is_replaced(tmp_path):
    (out := tmp_path / "labels.csv").touch(0o600)
    write_csv(out, ["id"], [["a"]])
    assert (out.read_text(), stat.S_IMODE(out.stat().st_mode)) == ("id\na\n", 0o600)
