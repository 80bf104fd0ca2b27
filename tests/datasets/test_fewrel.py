import pytest

from pyg_oneshot import InputError
from pyg_oneshot.datasets import FewRel


def test_the_papers_split(real_data):
    data = FewRel(real_data / "fewrel")
    parts = [data.train, data.dev, data.test, data.pubmed]
    assert [len(part.sentences) for part in parts] == [50, 14, 16, 10]
    assert len({relation for part in parts for relation in part.sentences}) == 90
    assert {len(found) for part in parts[:3] for found in part.sentences.values()} == {700}
    assert next(iter(data.dev.sentences)) == "P460"
    assert data.test.descriptions["P26"].startswith("spouse: ")


def test_another_training_file_is_refused_and_kept(tmp_path):
    (tmp_path / "train_wiki.json").write_text("{}")
    with pytest.raises(InputError, match="is not the published file"):
        _ = FewRel(tmp_path).train
    assert (tmp_path / "train_wiki.json").read_text() == "{}"
