import threading
from concurrent.futures import ThreadPoolExecutor, wait

import graphwright as gw
from graphwright.graph_tools.query.allowance import in_turn

WIDE = f"SELECT a.name || '{'x' * 2000}' FROM nodes a, nodes b, nodes c LIMIT 5000"


def test_a_light_query_runs_beside_a_heavy_one_and_a_second_heavy_one_waits(space):
    gw.sql(space, "SELECT 1 FROM planet")
    started, finish = threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        pool.submit(in_turn, lambda: started.set() or finish.wait(60))
        started.wait()
        try:
            heavy = pool.submit(gw.sql, space, WIDE)
            assert gw.sql(space, "SELECT count(*) FROM planet")["answer"] == ["8"]
            assert not wait([heavy], 0.7).done
        finally:
            finish.set()
        assert heavy.result()["table"]["total"] == 5000
