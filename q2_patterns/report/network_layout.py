"""Where the nodes of a network are drawn. The same network always gets the same places."""

import networkx as nx
import numpy as np
import pandas as pd

ASPECT = 1.6
# The least distance between nodes, where each has about one unit of area.
GAP = 0.5


def spread_layout(node_ids: pd.Index, edges: pd.DataFrame) -> np.ndarray:
    """Each connected component laid out by springs, and all packed in columns, largest first.

    Parameters
    ----------
    node_ids
        In the order of the result's rows.
    edges
        With a `source` and a `target` among those.

    Returns
    -------
    numpy.ndarray
        Nodes x 2.
    """
    graph = nx.Graph()
    graph.add_nodes_from(range(len(node_ids)))
    ends = (node_ids.get_indexer(edges[end]).tolist() for end in ("source", "target"))
    graph.add_edges_from(zip(*ends, strict=True))
    components = sorted(map(sorted, nx.connected_components(graph)), key=lambda c: (-len(c), c))
    sides = np.sqrt([len(component) for component in components]) + 0.4
    height = max(sides.max(initial=0), np.sqrt((sides**2).sum() / ASPECT))

    places = np.zeros((len(node_ids), 2))
    left = top = column_width = 0.0
    for component, side in zip(components, sides, strict=True):
        if top + side > 1.05 * height:
            left, top, column_width = left + column_width, 0.0, 0.0
        column_width = max(column_width, side)
        reach = (side - 1) / 2
        own = _spaced(_springs(graph, component) * reach, reach)
        places[component] = own + (left + column_width / 2, top + side / 2)
        top += side
    return places


def _springs(graph: nx.Graph, component: list[int]) -> np.ndarray:
    """Places within -1 to 1."""
    own = nx.Graph()
    own.add_nodes_from(component)
    own.add_edges_from(sorted(graph.edges(component)))
    # Long springs keep a dense core from shrinking to a dot among its few outliers.
    found = nx.spring_layout(own, k=3 / np.sqrt(len(own)), iterations=150, seed=0)
    places = np.array([found[node] for node in component])
    radii = np.linalg.norm(places, axis=1)
    if len(component) > 3:
        # Spacing the radii evenly by area uses the whole disc.
        even = np.sqrt((radii.argsort().argsort() + 0.5) / len(radii))
        places *= ((radii / radii.max() + even) / 2 / np.maximum(radii, 1e-9))[:, None]
        places -= (places.max(axis=0) + places.min(axis=0)) / 2
        places /= np.abs(places).max(axis=0).clip(0.4)
    return places


def _spaced(places: np.ndarray, reach: float) -> np.ndarray:
    """Pushes apart the nodes that springs have piled up, keeping them within `reach`."""
    for _ in range(60):
        offsets = places[:, None] - places
        distances = np.linalg.norm(offsets, axis=2, keepdims=True).clip(1e-9)
        pushes = offsets / distances * (GAP - distances).clip(0) / 2
        places = (places + pushes.sum(axis=1)).clip(-reach, reach)
    return places
