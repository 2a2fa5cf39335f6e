"""Names the graph formats that are not read, which might otherwise pass for a table of nonsense."""

from __future__ import annotations

import re
from pathlib import Path

from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.decoding import text_head
from graphwright.graph_tools.io.files import suffix_of

_EXPORT = "Export it as GraphML, or as tables of nodes and edges."
_SBOM = "Convert it to CycloneDX's JSON: cyclonedx convert --input-file FILE --output-file bom.json"
_OWL = "Convert it with ROBOT: robot convert --input FILE --output graph.ttl"
_PYTHON = "Load it in Python, and pass a NetworkX graph or data frames to gw.load."


def _xml(root: str) -> str:
    return rf"(?:<[?!][^>]*>\s*)*+<(?:\w+:)?{root}"


# The name, the suffixes, how such a file starts, and what to do.
_FORMATS = (
    ("SPDX", ".spdx", r'(?:#.*\s+)*+SPDXVersion:|\{(?s:.*)"spdxVersion"\s*:\s*"SPDX-', _SBOM),
    ("CycloneDX's XML", "", _xml(r"bom\b[^>]*cyclonedx"), _SBOM),
    ("OWL/XML", ".owx", _xml(r"Ontology\b"), _OWL),
    ("OWL's functional or Manchester syntax", ".ofn .omn", r"Prefix(?:\(|: )\w*:|Ontology(?:\(|: )<", _OWL),
    ("OBO Graphs JSON", "", r'\{\s*"graphs"\s*:(?s:.*)(?:"lbl"|purl\.obolibrary)', _OWL),
    ("DOT", "", r"(?:strict\s+)?(?:di)?graph(?:\s+(?:\w+|\".*\"))?\s*\{(?!'|\})", "Convert it with gv2gml."),
    ("GraphSON", ".graphson", r'\{.*(?:"@type"\s*:\s*"tinker:graph"|"(?:outE|inE)"\s*:\s*\{)', _EXPORT),
    ("Cytoscape's CX", ".cx .cx2", r'\[\s*\{\s*"(?:numberVerification|CXVersion)"', _EXPORT),
    ("XGMML", ".xgmml", _xml(r"graph\b[^>]*XGMML"), _EXPORT),
    ("a Cytoscape session or a Gephi project", ".cys .gephi", "", _EXPORT),
    ("GDF", ".gdf", r"nodedef>", _EXPORT),
    ("Trivial Graph Format", ".tgf", "", _EXPORT),
    ("UCINET's DL", ".dl", r"(?i:dl[\s,]+n\s*=)", _EXPORT),
    ("Netdraw's VNA", ".vna", r"(?i:\*node data)", _EXPORT),
    ("Tulip", ".tlp", r'\(tlp "', _EXPORT),
    ("LEDA", ".gw .lgr", r"LEDA\.GRAPH", _PYTHON),
    ("graph6 or sparse6", ".g6 .s6", r">>(?:graph|sparse)6<<", _PYTHON),
    ("DIMACS", "", r"(?:c\b.*\n)*+p (?:edge|sp|col|max|min) \d+ \d+", _EXPORT),
    ("Newick or NEXUS", ".nwk .newick .nex", r"#NEXUS", _EXPORT),
    ("GEDCOM", ".ged", r"0 HEAD\b", _EXPORT),
    ("Mermaid", ".mmd .mermaid", r"(?:graph|flowchart) (?:TD|TB|LR|RL|BT);?\n", _EXPORT),
    ("draw.io", ".drawio", _xml(r"mx(?:file|GraphModel)\b"), _EXPORT),
    ("SBML", ".sbml", _xml(r"sbml\b"), _EXPORT),
    ("KEGG's KGML", ".kgml", _xml(r"pathway\b"), _EXPORT),
    ("OpenStreetMap", ".osm .pbf", _xml(r"osm\b"), "Load it with OSMnx, and pass the graph to gw.load."),
    ("GeoJSON", ".geojson", r'\{\s*"type"\s*:\s*"FeatureCollection"', _PYTHON),
    ("NumPy, PyTorch, MATLAB, HDF5 or R data", ".npy .npz .pt .pth .mat .h5 .hdf5 .rds .rdata", "", _PYTHON),
)


def refuse_unread(path: Path) -> None:
    if not path.is_file():
        return
    head, suffix = text_head(path).decode().lstrip(), suffix_of(path)
    for name, suffixes, start, advice in _FORMATS:
        if suffix in suffixes.split() or (start and re.match(start, head)):
            raise InputError(f"{path}: this is {name}, which is not read. {advice}")
