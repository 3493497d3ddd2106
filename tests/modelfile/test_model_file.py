import io
import json
import os
import sys

import numpy as np
import pytest
import safetensors.numpy

import tallybayes as tb
from tallybayes.modelfile import container
from tests.support import COMMAND, FIXTURES, REVIEWS, file_bytes, reviews, spawn

SETTINGS = [
    {},
    {"refine": True},
    {
        "tokenizer": "jieba",
        "min_length": 2,
        "stop_words": ["the"],
        "class_prior": {"bad": 1, "good": 3},
    },
]


@pytest.mark.parametrize("parameters", SETTINGS)
def test_another_program_gets_the_same_model_from_the_file(parameters, tmp_path):
    classifier, path = tb.TextClassifier(**parameters).fit(*reviews()), tmp_path / "model.tally"
    classifier.save(path)
    assert tb.load(path).get_params() == classifier.get_params()
    assert file_bytes(tb.load(path)) == path.read_bytes()
    lines = spawn(*COMMAND, "predict", path, REVIEWS / "test.csv", "--format", "jsonl").stdout
    found = [list(json.loads(line)["probabilities"].values()) for line in lines.splitlines()]
    assert found == classifier.predict_proba(reviews("test")[0]).tolist()


def test_the_command_and_the_library_write_the_same_bytes(tmp_path):
    spawn(
        *COMMAND,
        "train",
        REVIEWS / "train.csv",
        "-o",
        tmp_path / "model",
        env={"PYTHONHASHSEED": 7},
    )
    assert (tmp_path / "model").read_bytes() == file_bytes(tb.TextClassifier().fit(*reviews()))


@pytest.mark.parametrize("labels", [[3, 10], [True, False], [0.5, 1.0], ["1", "\ud800"]])
def test_labels_keep_their_type(labels, tmp_path):
    prior = dict.fromkeys(labels, 0.5)
    tb.TextClassifier(class_prior=prior).fit(["x", "y"], labels).save(tmp_path / "model")
    assert repr(tb.load(tmp_path / "model").predict(["x", "y"]).tolist()) == repr(labels)


def test_any_safetensors_reader_opens_it(tmp_path):
    tb.TextClassifier().fit(*reviews()).save(tmp_path / "model")
    documents = safetensors.numpy.load_file(tmp_path / "model")["totals.documents"]
    assert documents.tolist() == [40 << 20, 40 << 20]


def test_a_flipped_bit_or_a_cut_anywhere_is_called_damage(tmp_path):
    whole, path = file_bytes(tb.TextClassifier().fit(["x", "y"], [0, 1])), tmp_path / "model.tally"
    for place in range(len(whole)):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << place % 8
        for data in (flipped, whole[:place]):
            path.write_bytes(data)
            with pytest.raises(tb.Error, match=r"model\.tally: .*damaged"):
                tb.load(path)


@pytest.mark.parametrize(
    ("header_change", "array_change", "message"),
    [
        ({"version": 99}, {}, "version 99: upgrade"),
        ({"classes": [0], "biases": [0]}, {}, "damaged"),
        ({"slopes": []}, {}, "damaged"),
        ({"columns": None}, {}, "damaged"),
        ({}, {"cells.classes": np.full(6, 9)}, "damaged"),
        ({}, {"cells.values": np.ones(2, int)}, "damaged"),
    ],
)
def test_a_good_checksum_does_not_excuse_bad_content(
    header_change, array_change, message, tmp_path
):
    header, arrays = container.read(
        io.BytesIO(file_bytes(tb.TextClassifier().fit(["x", "y"], [0, 1])))
    )
    with (tmp_path / "model").open("wb") as file:
        container.write(file, header | header_change, arrays | array_change)
    with pytest.raises(tb.Error, match=message):
        tb.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["text-1", "text-refined-1"])
def test_files_of_every_released_format_still_open(name):
    classifier = tb.load(FIXTURES / f"{name}.tally")
    expected = json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))
    assert classifier.predict_proba(expected["texts"]) == pytest.approx(
        np.array(expected["probabilities"]), abs=1e-6
    )
    assert "好吃" in dict(classifier.top_features("good", 1000))


def test_saving_keeps_a_link_and_the_permissions(tmp_path):
    (target := tmp_path / "model").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    tb.TextClassifier().fit(*reviews()).save(link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert tb.load(target).classes_.tolist() == ["bad", "good"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_write_that_fails_midway_leaves_the_old_model_and_no_litter(tmp_path):
    (path := tmp_path / "model").write_bytes(b"the old model")
    limited = ("sh", "-c", 'ulimit -f 2; exec "$@"', "sh", *COMMAND)
    done = spawn(
        *limited,
        "train",
        REVIEWS / "train.csv",
        "-o",
        path,
        check=False,
        env={"PYTHONDONTWRITEBYTECODE": 1},
    )
    assert (done.returncode, done.stderr) == (1, f"Error: {path}: File too large\n")
    assert path.read_bytes() == b"the old model"
    assert set(os.listdir(tmp_path)) <= {"model", ".model.lock"}
