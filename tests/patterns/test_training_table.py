import numpy as np
import pytest

from q2_patterns.study.training_table import TrainingTable, serial_ids
from tests.support import build
from tests.support.build import open_study

TRAINING, NEW = np.random.default_rng(0).poisson(200, (2, 30, 20)).astype(float)
SERIAL = [f"ASV{number}" for number in range(1, 21)]


def study(values, feature_ids=None):
    table = build.table(values, feature_ids=feature_ids)
    return open_study(table, normalization="none", training=False)


def proportions(values):
    return values / values.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("ids", "are_serial"),
    [
        (["ASV_1", "Otu0002", "Zotu3", "denovo41", "OTU_5;size=9"], True),
        (["0", "1", "2"], True),
        (["4479946", "368261", "2"], False),
        (["K00001", "GH13", "SGB4811", "OTU_97.1234"], False),
    ],
)
def test_serial_ids(ids, are_serial):
    assert serial_ids(ids).tolist() == [are_serial] * len(ids)


def test_serial_ids_pass_only_for_the_same_run():
    trained = TrainingTable.of(study(TRAINING, SERIAL))
    for own in (TRAINING[:1], proportions(TRAINING[::-1]), np.vstack([NEW, TRAINING])):
        trained.check(study(own, SERIAL), "relative")
    trained.check(study(NEW, SERIAL), "relative", same_feature_ids=True)
    trained.check(study(NEW, SERIAL), "relative", found_by_sequence=np.ones(20, dtype=bool))
    with pytest.raises(ValueError, match="only number the features of one run"):
        trained.check(study(NEW, SERIAL), "relative")


@pytest.mark.parametrize("values", [proportions(NEW), 100 * proportions(NEW), 50 * NEW])
def test_other_units_stop_only_a_model_that_depends_on_them(values):
    trained = TrainingTable.of(study(TRAINING))
    trained.check(study(values), "relative")
    trained.check(study(2 * NEW), "log")
    with pytest.raises(ValueError, match="trained on counts"):
        trained.check(study(values), "log")


def test_presence_is_no_abundance():
    with pytest.raises(ValueError, match="holds presence and absence"):
        TrainingTable.of(study(TRAINING)).check(study(NEW > 200), "relative")


def test_most_of_the_training_reads_must_be_there():
    trained = TrainingTable.of(study(TRAINING))
    trained.check(study(NEW[:, :12]), "relative")
    trained.check(study(NEW[:1, :8]), "relative")
    trained.check(study(NEW[:, :8]), "relative", missing_features="absent")
    with pytest.raises(ValueError, match="12 features that held 60% of the training reads"):
        trained.check(study(NEW[:, :8]), "relative")


def test_a_model_of_thinned_reads_knows_the_table_that_it_was_given():
    values = np.vstack([TRAINING[:15], TRAINING[15:] // 40])
    groups = build.column(["deep"] * 15 + ["shallow"] * 15)
    thinned = open_study(build.table(values, feature_ids=SERIAL), groups, depth="match")
    assert thinned.record.depth.kept < 0.1
    TrainingTable.of(thinned).check(study(values[:15], SERIAL), "relative")


def test_a_description_that_holds_nan_is_refused():
    with pytest.raises(ValueError, match="missing or infinite"):
        TrainingTable(np.array(["a"]), np.array([np.nan]))
