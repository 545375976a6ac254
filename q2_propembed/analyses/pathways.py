"""The pathways that each property follows, beside those that PCA loadings follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.columns import read_names
from q2_patterns.data.placeholders import without_placeholders
from q2_patterns.linalg.pca import leading_components
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import stored
from q2_patterns.study import LeftOut, Record, Study
from q2_propembed.analyses.embedding import Embedding, rows_shared
from q2_propembed.analyses.pathway_links import (
    FEW_WHOLE_SHUFFLES,
    FEWEST_ROWS,
    PathwayLinks,
    PathwayTester,
)

PERMUTATIONS = 10_000


@dataclass(frozen=True)
class PathwayNotes:
    shuffles: str  # How they were made, in words.
    share_lacking: float = 0.0  # Of the embedding's features, those without pathways.


@stored
@dataclass(frozen=True)
class PathwayCorrelations:
    links: PathwayLinks
    pca_links: PathwayLinks | None
    max_q: float
    fingerprint: str  # Of the embedding.
    record: Record


def pathway_correlations(
    embedding: Embedding,
    pathways: pd.DataFrame,
    study: Study | None,
    *,
    genomes: pd.Series | None,
    strata: pd.Series | None,
    check_profiles: bool,
    max_q: float,
    normalization: str,
    permutations: int | str,
    random_state: int,
    n_jobs: int | str,
) -> PathwayCorrelations:
    """`pathways`, `genomes` and `strata` are by feature id. `study` gives the PCA loadings."""
    axes = embedding.frame[rows_shared(embedding, pathways.index, "the pathways", FEWEST_ROWS)]
    tester = PathwayTester(
        presence=pathways.loc[axes.index],
        genomes=_codes(genomes, axes.index, blanks_apart=True),
        strata=_codes(strata, axes.index),
        check_profiles=check_profiles,
        max_q=max_q,
        permutations=PERMUTATIONS if permutations == "auto" else int(permutations),
        random_state=random_state,
        n_jobs=n_jobs,
        stops_early=permutations == "auto",
    )
    record, loadings = Record(), None
    if study is not None:
        record = study.record.noting({"normalisation for PCA": normalization})
        loadings = _loadings(study, embedding, axes.index, normalization, n_jobs)
    links = tester.links(axes)
    record = _noting_test(record, tester, embedding, links.pairs["pathway"], genomes, strata)
    pca_links = None if loadings is None else tester.links(loadings, FEW_WHOLE_SHUFFLES)
    return PathwayCorrelations(links, pca_links, max_q, embedding.fingerprint, record)


def _codes(
    column: pd.Series | None, features: pd.Index, blanks_apart: bool = False
) -> pd.Series | None:
    """Each feature's group. Those without one form one group, or each its own."""
    if column is None:
        return None
    values = without_placeholders(column, keep_text=True).reindex(features)
    if values.isna().all():
        raise ValueError(
            f"The column {column.name!r} has a value for none of the features. Give it the "
            f"features' ids. Its ids are {some_of(column.index)}, and the features are "
            f"{some_of(features)}."
        )
    codes = pd.factorize(read_names(values, "groups of features").values)[0]
    if blanks_apart:
        codes = np.where(codes < 0, codes.size + np.arange(codes.size), codes)
    return pd.Series(codes, features)


def _loadings(
    study: Study, embedding: Embedding, tested: pd.Index, normalization: str, n_jobs: int | str
) -> pd.DataFrame:
    """As many axes as the embedding has, from the same features."""
    rows_shared(embedding, study.feature_ids, "the table", FEWEST_ROWS)
    known = pd.Index(study.feature_ids).isin(embedding.feature_ids)
    abundances = study.normalized(normalization)[:, known]
    values = leading_components(abundances, True, len(embedding.properties), n_jobs).loadings
    names = [f"PC{number}" for number in range(1, values.shape[1] + 1)]
    loadings = pd.DataFrame(values, study.feature_ids[known], names)
    return loadings[loadings.index.isin(tested)]


def _noting_test(
    record: Record,
    tester: PathwayTester,
    embedding: Embedding,
    tested: pd.Series,
    genomes: pd.Series | None,
    strata: pd.Series | None,
) -> Record:
    features, pathways = tester.presence.axes
    shuffled = f"pathway rows of {counted(len(features), 'feature')}"
    cautions = []
    if tester.genomes is not None and genomes is not None:
        shuffled = f"{counted(tester.genomes.nunique(), 'genome')} ({genomes.name})"
    elif tester.tests_profiles:
        shuffled += f", and again of their {tester.n_profiles:,} distinct profiles"
    elif not tester.check_profiles and tester.n_profiles < len(features):
        cautions.append(
            f"The {len(features):,} features have only {tester.n_profiles:,} distinct pathway "
            "profiles. If several took theirs from one genome, the p-values flatter: name each "
            "feature's genome in `genomes`."
        )
    if tester.strata is not None and strata is not None:
        shuffled += f", within {counted(tester.strata.nunique(), 'group')} of {strata.name}"
    if len(embedding.properties) > tester.max_q * (tester.permutations + 1):
        cautions.append(
            f"With {tester.permutations:,} shuffles a lone property cannot reach q = "
            f"{tester.max_q:g}, however strong. Raise `permutations`."
        )
    shuffles = f"up to {tester.permutations:,} shuffles of the {shuffled}"
    lacking = pd.Index(embedding.feature_ids).difference(features)
    return record.noting(
        {
            "pathway test": shuffles,
            "pathways tested": f"{tested.nunique():,}",
            "seed": tester.random_state,
            "embedding fingerprint": embedding.fingerprint,
        },
        parameters=PathwayNotes(shuffles, lacking.size / embedding.feature_ids.size),
        cautions=cautions,
        left_out=[
            LeftOut("feature", "without pathways", tuple(lacking)),
            LeftOut("pathway", "in every feature or none", tuple(pathways.difference(tested))),
        ],
    )
