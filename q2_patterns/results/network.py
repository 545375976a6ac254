"""Networks: the result that `nonlinear plot-network` draws, whichever plugin made it."""

import io
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record

if TYPE_CHECKING:
    import networkx as nx

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


@stored
@dataclass(frozen=True)
class Network:
    """Nodes indexed by `id`, and edges with `source`, `target` and `weight`.

    Further columns are attributes. The viewer also reads these, where they exist:

    - nodes: `feature` (the id to name it by, if not its own), `suffix` (added to its name),
      `layer` (1 or 2, for the two-layer view) and `group` (where a node of layer 2 is drawn).
    - edges: `frustrated` (drawn dashed).
    """

    title: str
    nodes: pd.DataFrame
    edges: pd.DataFrame
    directed: bool
    record: Record
    # What the weight is, in a few words.
    weight_meaning: str
    # The node columns that give colours (text) and sizes (numbers), if any.
    color_by: str | None
    size_by: str | None
    # What a reader must know, in a sentence or two. For an empty network: what came closest.
    summary: str

    def __post_init__(self) -> None:
        require_columns(self.edges, "edges", "source", "target", "weight")
        require_columns(self.nodes, "nodes", *filter(None, (self.color_by, self.size_by)))
        if self.nodes.index.name != "id" or self.nodes.index.has_duplicates:
            raise ValueError("Nodes must be indexed by a distinct 'id'.")
        unknown = {*self.edges["source"], *self.edges["target"]} - set(self.nodes.index)
        if unknown:
            raise ValueError(
                "Edges join nodes that are not listed. Add them to the nodes: "
                f"{some_of(sorted(unknown))}."
            )

    def graph(self) -> "nx.Graph":
        import networkx as nx

        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from(zip(self.nodes.index, _attributes(self.nodes), strict=True))
        ends = self.edges["source"], self.edges["target"]
        attributes = _attributes(self.edges.drop(columns=["source", "target"]))
        graph.add_edges_from(zip(*ends, attributes, strict=True))
        return graph

    def graphml(self) -> str:
        import networkx as nx

        stream = io.BytesIO()
        nx.write_graphml(self.graph(), stream, prettyprint=False, named_key_ids=False)
        text = stream.getvalue().decode("utf-8")
        # networkx writes Python's True and False, which XML Schema does not take for booleans.
        for key in re.findall(r'<key id="(\w+)"[^<>]* attr.type="boolean"', text):
            for value in ("True", "False"):
                text = text.replace(
                    f'<data key="{key}">{value}<', f'<data key="{key}">{value.lower()}<'
                )
        return _NOT_IN_XML.sub("\ufffd", text)


def _attributes(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row's values as plain Python ones, without the missing, which GraphML cannot type."""
    columns = {str(name): values.tolist() for name, values in table.items()}
    return [
        {name: values[row] for name, values in columns.items() if not pd.isna(values[row])}
        for row in range(len(table))
    ]
