"""Processor time for one node once the prior is fitted: python benchmarks/classify_speed.py GRAPH"""

import argparse
import time
import uuid

import graphwright as gw

SINGLY, TOGETHER = 30, 1000


def new_node(task, node):
    """A copy of a node. Its text is changed, so that it has to be embedded."""
    return {
        "node": "new",
        "text": task.texts[node] and f"{task.texts[node]} {uuid.uuid4().hex[:6]}",
        "columns": {column.name: column.text_at(node).replace(",", "") for column in task.features.used},
        "neighbours": task.graph.ids_of(task.graph.targets[task.graph.sources == node]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    agent = gw.graph_agent(parser.parse_args().graph, "none", memory=False)
    task = agent.context.context.task
    agent.batch([{"node": task.id_of(0)}, new_node(task, 0)])
    for kind, make in (("old", lambda n: {"node": task.id_of(n)}), ("new", lambda n: new_node(task, n))):
        for way, count in (("invoke", SINGLY), ("batch", TOGETHER)):
            inputs = [make(node) for node in range(min(count, task.graph.node_count))]
            started = time.process_time()
            rows = agent.batch(inputs) if way == "batch" else list(map(agent.invoke, inputs))
            each = (time.process_time() - started) / len(inputs)
            assert all(row["status"] == "answered" for row in rows)
            print(f"{kind} nodes, {way}: {1000 * each:.2f} ms each")


if __name__ == "__main__":
    main()
