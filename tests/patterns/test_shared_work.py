import pytest

from q2_patterns.runtime.shared_work import once, shared_work
from q2_patterns.study import repeats
from tests.support.examples import example_call


def test_work_is_shared_by_key_and_only_inside_one_pipeline():
    def made(key):
        return once(lambda: key, object)

    with shared_work():
        first = made("a")
        assert made("a") is first and made("b") is not first
    assert made("a") is not first
    with shared_work():
        assert made("a") is not first


@pytest.mark.parametrize(
    "pipeline", ["nonlinear.explore", "propembed.classify_samples", "rulemine.mine_rules"]
)
def test_a_pipeline_looks_for_subjects_once(monkeypatch, pipeline):
    call, search, searches = example_call(pipeline), repeats.names_of_subjects, []
    monkeypatch.setattr(
        repeats, "names_of_subjects", lambda *study: searches.append(study) or search(*study)
    )
    call.again(subjects=None)
    assert len(searches) == 1
