"""Unites networks, or finds what they share and tests it against chance."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms import conservation
from q2_nonlinear.algorithms.conservation import Combination
from q2_nonlinear.analyses.networks import (
    OverlapTest,
    PCCorr,
    network_fields,
    numbered,
    overlap_verdict,
    own_directions,
)
from q2_patterns.design.significance import permutation_p
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import LeftOut, Record
from q2_patterns.study.training_table import MOST_READS_WITH_SERIAL_IDS, serial_ids

_STRICT_DRAWS = (
    "features of like abundance. In each draw, the networks' groups were paired in whichever way "
    "gave the larger overlap."
)


class AlignedNetworks:
    """Networks over one list of features, all turned to the meaning of the first one's groups."""

    def __init__(
        self, networks: Sequence[PCCorr], names: Sequence[str], matching_classes: list | None
    ) -> None:
        self.networks, self.names = networks, names
        self._positives = self._match(matching_classes)
        self.ids = pd.Index(sorted({i for n in networks for i in n.tested.index}), name="id")
        self.abundances = np.array([n.tested["abundance"].reindex(self.ids) for n in networks])
        self.shared = ~np.isnan(self.abundances).any(axis=0)
        if not self.shared.any():
            examples = "; ".join(
                f"{name} has {some_of(network.tested.index[:2])}" for name, network in self.named()
            )
            raise ValueError(
                "No feature id was tested in all the networks. Give the tables the same ids "
                f"first, as `qiime taxa collapse` does with one taxonomy. Their ids are {examples}."
            )
        pairs = list(zip(networks, self._positives, strict=True))
        self.numbered = [numbered(network, self.ids, positive) for network, positive in pairs]
        self._directions = np.array([own_directions(own, self.ids, pole) for own, pole in pairs])

    def named(self) -> Iterator[tuple[str, PCCorr]]:
        return zip(self.names, self.networks, strict=True)

    def require_same_run(self) -> None:
        """Stops if the networks are matched by ids that each run hands out anew."""
        at_risk = serial_ids(self.ids) & self.shared
        shares = self.abundances[:, at_risk].sum(axis=1) / np.nansum(self.abundances, axis=1)
        first, *others = self.networks
        if shares.max() > MOST_READS_WITH_SERIAL_IDS and not all(
            _share_samples(first, other) for other in others
        ):
            raise ValueError(
                "Serial ids only number the features of one run. If the networks' tables are "
                "parts of one table, set `same_feature_ids` (--p-same-feature-ids). Otherwise "
                "name the features by their sequences, or collapse the tables with `qiime taxa "
                "collapse`, and make the networks again. Ids such as "
                f"{some_of(self.ids[at_risk][:3])} name other sequences in another run."
            )

    def _match(self, classes: list | None) -> list[str]:
        """Each network's pole that means what the first one's positive pole means."""
        poles = [network.poles for network in self.networks]
        contrasts = "; ".join(f"{name}: {some_of(network.poles)}" for name, network in self.named())
        if classes is None:
            if any(set(own) != set(poles[0]) for own in poles):
                raise ValueError(
                    "The networks name their groups differently. In `matching_classes`, give one "
                    f"group of each network, all with the same meaning. They have {contrasts}."
                )
            return [poles[0][0]] * len(poles)
        pairs = zip(classes, poles, strict=False)
        if len(classes) != len(poles) or any(name not in own for name, own in pairs):
            raise ValueError(
                "`matching_classes` needs one of the two groups of each network, in their order "
                f"({contrasts}), and it has {some_of(classes)}."
            )
        if classes[0] == poles[0][0]:
            return list(classes)
        return [_other_pole(own, name) for own, name in zip(poles, classes, strict=True)]

    def result(self, combination: Combination, title: str, tested: np.ndarray) -> PCCorr:
        # Agreeing loadings are not enough: the features' own values must not disagree either.
        rises, falls = (self._directions > 0).any(axis=0), (self._directions < 0).any(axis=0)
        combination = combination.without(np.asarray(rises & falls))
        ids, network = self.ids.to_numpy(dtype=object), combination.network
        poles = self.networks[0].poles
        fields = network_fields(network, ids, poles)
        labelled = [own.nodes.index[own.nodes["higher_in"] != ""] for own in self.networks]
        has_evidence = self.ids.isin(np.concatenate(labelled))
        higher_in = np.select([rises & has_evidence, falls & has_evidence], poles, "").astype(
            object
        )
        fields["nodes"]["higher_in"] = higher_in[network.nodes]
        names = np.array(self.names, dtype=object)
        is_node = np.array([own.loadings[network.nodes] != 0 for own in self.numbered])
        found_in = np.array([", ".join(names[among]) for among in is_node.T], dtype=object)
        abundance = pd.DataFrame({"abundance": np.nanmean(self.abundances, axis=0)}, self.ids)
        fields["nodes"] = fields["nodes"].assign(found_in=found_in).join(abundance)
        disputed_edges = tuple(" – ".join(pair) for pair in ids[combination.conflicting_edges])
        descriptive = any(own.record.descriptive for own in self.networks)
        record = Record(
            n_features=int(tested.sum()),
            descriptive=descriptive,
            reference_class=self.networks[0].record.reference_class,
        ).noting(
            {"networks": ", ".join(self.names)},
            cautions=self._inherited_cautions(),
            left_out=[
                LeftOut("feature", "not tested in every network", tuple(ids[~tested])),
                LeftOut(
                    "node", "of conflicting direction", tuple(ids[combination.conflicting_nodes])
                ),
                LeftOut("edge", "of conflicting sign", disputed_edges),
            ],
        )
        return PCCorr(
            **fields,
            title=f"{title} of {' and '.join(self.names)}",
            summary=self._summary(combination, title),
            record=record,
            tested=abundance[tested],
            sources=tuple(sorted({source for n in self.networks for source in n.sources})),
            parts=self._parts(),
            labels_by_own_values=all(own.labels_by_own_values for own in self.networks),
            digests=tuple(sorted({digest for own in self.networks for digest in own.digests})),
        )

    def _summary(self, combination: Combination, title: str) -> str:
        network, disputed = combination.network, combination.conflicting_nodes.size
        empty = [name for name, own in self.named() if own.nodes.empty]
        summary = (
            f"The {title.lower()} has {counted(network.nodes.size, 'feature')} and "
            f"{counted(network.weights.size, 'edge')}."
            if network.nodes.size
            else f"The {title.lower()} is empty."
        )
        if disputed:
            summary += f" It leaves out {counted(disputed, 'feature')} of conflicting direction."
        if empty:
            summary += f" Empty from the start: {', '.join(empty)}."
        elif not network.nodes.size:
            summary += " A lower cut-off gives the networks more features that they could share."
        return summary

    def _parts(self) -> pd.DataFrame:
        rows = [
            {
                "network": name,
                "title": network.title,
                "groups": f"{positive} against {_other_pole(network.poles, positive)}",
                "tested": len(network.tested),
                "nodes": len(network.nodes),
                "nodes_tested_in_all": int(network.nodes.index.isin(self.ids[self.shared]).sum()),
                "edges": len(network.edges),
                "p_value": network.p_value,
            }
            for (name, network), positive in zip(self.named(), self._positives, strict=True)
        ]
        return pd.DataFrame(rows)

    def _inherited_cautions(self) -> Iterator[str]:
        for name, network in self.named():
            if network.record.depth and network.record.depth.confounded:
                yield f"{name}: Read depth alone tells its classes apart."
            yield from (f"{name}: {caution}" for caution in network.record.cautions)


def _other_pole(poles: Sequence[str], pole: str) -> str:
    return poles[1] if pole == poles[0] else poles[0]


def _share_samples(one: PCCorr, other: PCCorr) -> bool:
    shared = len(set(one.digests) & set(other.digests))
    is_most = 2 * shared > min(len(one.digests), len(other.digests))
    return is_most or not set(one.sources).isdisjoint(other.sources)


def unite(aligned: AlignedNetworks) -> PCCorr:
    union = conservation.unite(aligned.numbered)
    united = aligned.result(union, "Union", np.ones(aligned.ids.size, dtype=bool))
    doubts = [f"{name}: {doubt}" for name, own in aligned.named() for doubt in own.doubts]
    return replace(united, record=united.record.noting(cautions=doubts))


def conserve(
    aligned: AlignedNetworks,
    abundance_strata: int,
    permutations: int,
    random_state: int,
    n_jobs: int | str,
) -> PCCorr:
    conserved = aligned.result(
        conservation.intersect(aligned.numbered), "Conserved network", aligned.shared
    )
    strata = conservation.exchangeable_features(aligned.abundances, abundance_strata)
    strict = abundance_strata > 1
    null = conservation.conserved_by_chance(
        aligned.numbered, strata, strict, permutations, random_state, n_jobs
    )
    record = conserved.record.noting(
        {"abundance strata": len(strata[0]), "seed": random_state},
        validation=f"The nodes were given random identities {permutations:,} times, among "
        + (_STRICT_DRAWS if strict else "all tested features."),
        cautions=_test_cautions(aligned, abundance_strata),
    )
    return replace(conserved, record=record, overlap=_overlap(aligned, conserved, null))


def _overlap(aligned: AlignedNetworks, conserved: PCCorr, null: np.ndarray) -> OverlapTest:
    masks = [network.loadings[aligned.shared] != 0 for network in aligned.numbered]
    node_p_value = float(permutation_p(len(conserved.nodes), null[:, 0]))
    return OverlapTest(
        node_p_value,
        # Features that correlate in any study share edges, so edges count only once nodes do.
        max(node_p_value, float(permutation_p(len(conserved.edges), null[:, 1]))),
        pd.DataFrame(null, columns=["nodes", "edges"]),
        conservation.hypergeometric_overlap(*masks) if len(masks) == 2 else None,
        overlap_verdict(node_p_value, conserved.parts),
    )


def _test_cautions(aligned: AlignedNetworks, abundance_strata: int) -> Iterator[str]:
    if any(_share_samples(*pair) for pair in itertools.combinations(aligned.networks, 2)):
        yield "Some of these networks share their samples, so their overlap is no replication."
    if abundance_strata == 1:
        yield (
            "This test is lenient: abundant features load on any component, so unrelated networks "
            "often overlap more than random sets of features do."
        )
