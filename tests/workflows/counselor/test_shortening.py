import networkx as nx
from standins import FunctionModel
from topics import topic_graph

import graphwright as gw
from graphwright.agents.models.failures import ContextOverflow


def overflowing():
    def write(prompt, schema):
        raise ContextOverflow("Too long.")

    return FunctionModel(write)


def test_the_schema_is_cut_and_the_instructions_stay():
    graph, model = nx.MultiDiGraph(), overflowing()
    for n in range(30):
        graph.add_edge("Ada", f"thing {n}", relation=f"link {n}")
    result = gw.graph_counselor(graph, model, mode="paper").invoke({"question": "What is linked to Ada?"})
    whole, least = model.prompts[0], model.prompts[-1]
    assert (result["reason"], whole.system.count('- "link'), least.system.count('- "link')) == (
        "model_failed",
        30,
        8,
    )
    assert least.system.partition("Operations (")[2] == whole.system.partition("Operations (")[2] != ""


def test_every_class_stays():
    classes, model = {f"class {n}": "words " * 40 for n in range(30)}, overflowing()
    options = gw.AgentOptions(examples=0)
    gw.graph_agent(topic_graph(12), model, mode="paper", classes=classes, options=options).invoke(
        {"node": "n9"}
    )
    assert all(f'- "{name}"' in model.prompts[-1].system for name in classes)
    assert len(model.prompts[-1].system) < len(model.prompts[0].system) / 2
