"""A seeded text graph whose classes are only partly recoverable, and agents of a set accuracy."""

import random
import re

import networkx as nx
from standins import FunctionModel

WORDS = {
    "cooking": ["oven", "soup", "butter", "recipe"],
    "sailing": ["mast", "harbour", "keel", "tide"],
    "music": ["violin", "chord", "choir", "tempo"],
}
CLASSES = sorted(WORDS)


def topic_graph(size=240, seed=0):
    rng, graph = random.Random(seed), nx.Graph()
    for node in range(size):
        label = CLASSES[node % 3]
        words = [rng.choice(WORDS[label if rng.random() < 0.35 else rng.choice(CLASSES)]) for _ in range(2)]
        split = "train" if node < size / 2 else "test"
        graph.add_node(f"n{node}", title=" and ".join(words), label=label, split=split, secret=f"is {label}")
    for node in range(size):
        other = rng.randrange(node % 3, size, 3) if rng.random() < 0.3 else rng.randrange(size)
        graph.add_edge(f"n{node}", f"n{other}")
    return graph


def truth(node):
    return CLASSES[int(node[1:]) % 3]


def agent_with(accuracy, actions=()):
    """Takes those actions on the node itself, where they are offered, and then answers."""

    def write(prompt, schema):
        if "action" not in schema["properties"] or "plan" in schema["properties"]:
            return {name: f"{prompt.role} {name}" for name in schema["properties"]}
        node = re.search(r'Label the node "(n\d+)"', prompt.user)[1]
        for option in (o["properties"] for o in schema["properties"]["action"]["anyOf"]):
            if option["name"]["enum"][0] in actions and node in option["node"]["enum"]:
                return {"thought": "Look.", "action": {"name": option["name"]["enum"][0], "node": node}}
        rng = random.Random(node)
        label = (
            truth(node) if rng.random() < accuracy else rng.choice([c for c in CLASSES if c != truth(node)])
        )
        return {"thought": f"It reads like {label}.", "action": {"name": "answer", "label": label}}

    return FunctionModel(write)


def save(graph, folder):
    columns = ("title", "label", "split", "secret")
    folder.mkdir(exist_ok=True)
    rows = [",".join([node, *(data[c] for c in columns)]) for node, data in graph.nodes(data=True)]
    (folder / "nodes.csv").write_text("\n".join([",".join(["id", *columns]), *rows]))
    (folder / "edges.csv").write_text("\n".join(["source,target", *map(",".join, graph.edges)]))
    return folder
