import shutil

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from fedke.knowledge.embedding.embedder import Embedder, load_embedder
from fedke.knowledge.embedding.model import DEFAULT_MODEL, ModelCard, ModelError
from fedke.knowledge.embedding.runtime import Original
from fedke.knowledge.model.lesson import Lesson
from fedke.knowledge.model.vectors import cosine_at_least


def test_the_compiled_model_agrees_with_the_original(embedder):
    original = Embedder(DEFAULT_MODEL, Original(DEFAULT_MODEL))
    assert original.matches(embedder.card)
    for text in ("git rebase -i HEAD~3", "Why does my build fail? " * 100, "naïve café"):
        assert float(original.embed_query(text) @ embedder.embed_query(text)) > 0.98
    assert original.embed_query("ตรวจสอบรหัสผ่าน") is None


def test_a_batch_gives_each_lesson_its_own_vectors(embedder):
    lessons = [
        Lesson("word " * (n % 7 + 1) + topic, (topic,))
        for n, topic in enumerate(["cats", "tax law", "SQL"] * 5)
    ]
    for lesson, together in zip(lessons, embedder.embed_lessons(lessons), strict=True):
        [alone] = embedder.embed_lessons([lesson])
        assert cosine_at_least(together.task, alone.task, 970) and cosine_at_least(
            together.lesson, alone.lesson, 970
        )


@pytest.mark.parametrize("text", ["外币汇率换算", "แปลงอัตราแลกเปลี่ยน", "Исправить подключение", "🙂🙂"])
def test_a_script_that_the_model_cannot_read_gets_no_vector(embedder, text):
    assert embedder.embed_query(text) is None


def test_another_models_card_does_not_match(embedder):
    rolled = np.roll(np.frombuffer(embedder.card.probes, np.int8), 1).tobytes()
    assert not embedder.matches(ModelCard("other", True, rolled))
    assert not embedder.matches(ModelCard("other", True, rolled * 2))


def test_a_folder_compiles_and_keeps_its_path_to_itself(embedder, tmp_path):
    downloaded = snapshot_download(DEFAULT_MODEL, local_files_only=True, allow_patterns=["config.json"])
    folder, said = shutil.copytree(downloaded, tmp_path / "our-model"), []
    local = load_embedder(str(folder), tmp_path / "cache", said.append)
    assert any("Compiling" in line for line in said) and not any("will not" in line for line in said)
    assert (local.card.name, local.card.on_hub, local.matches(embedder.card)) == ("our-model", False, True)


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelError, match=r"Could not load the embedding model .*empty"):
        load_embedder(str(tmp_path / "empty"), tmp_path / "cache")
