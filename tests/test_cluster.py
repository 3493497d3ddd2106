"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import threading
import time

import dask.array
import dask.bag
import dask.dataframe
import numpy as np
import polars as pl
import pytest

import tallybayes as tb
from benchmarks.clusters import cluster
from tests.support import COMMAND, CUSTOMERS, file_bytes, invoke, refusal, spawn, synthetic

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


@pytest.fixture(scope="module")
def client():
    with cluster(2) as client:
        yield client


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    texts, labels = synthetic(20_000, words=60)
    corpus = pl.DataFrame({"label": [None, *labels[1:]], "text": texts})
    corpus.write_parquet(folder / "text.parquet", compression="uncompressed", row_group_size=3000)
    random, rows = np.random.default_rng(0), 120_000
    y = random.integers(0, 3, rows)
    columns = {name: random.normal(y * 0.3) for name in "abcd"}
    columns["shop"] = [f"s{number}" for number in random.integers(0, 500 + 50 * y)]
    pl.DataFrame(columns | {"label": y}).write_parquet(folder / "table.parquet")
    return folder


def on(client):
    return "--scheduler", client.scheduler.address


@pytest.mark.parametrize("name", ["text", "table"])
def test_commands_give_what_one_machine_does(name, client, files, tmp_path):
    data, here, there = files / f"{name}.parquet", tmp_path / "here", tmp_path / "there"
    notices = invoke("train", data, "-o", here).stderr
    found = invoke("train", data, "-o", there, *on(client)).stderr
    assert there.read_bytes() == here.read_bytes()
    missing = set(notices.replace("here", "there").splitlines()) - set(found.splitlines())
    assert all(line.startswith("Compiling") for line in missing)
    invoke("train", data, "-o", there, "--like", here, *on(client))
    assert there.read_bytes() == here.read_bytes()
    for form in ("csv", "jsonl"):
        command = "predict", here, data, "--format", form
        assert invoke(*command, *on(client)).stdout_bytes == invoke(*command).stdout_bytes


def test_a_label_is_one_class_however_the_parts_spell_it(client, tmp_path):
    for name, label in zip("abc", ("ham", "Spam", "spam"), strict=True):
        (tmp_path / f"{name}.csv").write_text(f"label,text\n{label},hello {name}\n")
    invoke("train", tmp_path, "-o", model := tmp_path / ".model", *on(client))
    assert tb.load(model).classes_.tolist() == ["Spam", "ham"]


def test_a_worker_that_is_killed_loses_nothing_and_counts_nothing_twice(client, files, tmp_path):
    data, killed = [files / "text.parquet"] * 12, []

    def kill_one():
        while not (killed or is_done.is_set()):
            busy = [
                address
                for address, keys in client.has_what().items()
                if any("read-" in str(key) for key in keys)
            ]
            if busy:
                killed.append(pids[busy[0]])
                os.kill(killed[0], signal.SIGKILL)
            time.sleep(0.005)

    pids, is_done = client.run(os.getpid), threading.Event()
    (killer := threading.Thread(target=kill_one)).start()
    try:
        spawn(*COMMAND, "train", *data, "-o", tmp_path / "there", *on(client))
    finally:
        is_done.set()
        killer.join()
    invoke("train", *data, "-o", tmp_path / "here")
    assert killed
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
    client.add_workers(1)


def test_an_interrupted_run_leaves_the_old_model(client, files, tmp_path):
    (model := tmp_path / "model").write_bytes(b"old")
    command = [*COMMAND, "train", *[files / "text.parquet"] * 200, "-o", model, *on(client)]
    # In a shell's background job the signal is ignored, and a child would inherit that.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, usual)
        while process.poll() is None and not any(client.processing().values()):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, model.read_bytes()) == (1, b"old")


def test_faults_get_one_line(client, files, tmp_path, monkeypatch):
    good, model = files / "text.parquet", tmp_path / "model"
    (bad := tmp_path / "bad.csv").write_text("label,text\n1,fine\n2,one,too many\n")

    def cause(*arguments):
        return refusal("train", *arguments, "-o", model)

    assert f"{bad}, line 3" in cause(good, bad, *on(client))
    assert "--refine" in cause(good, "--refine", *on(client))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setattr("tallybayes.cluster.connecting._SECONDS_TO_CONNECT", 1)
        assert "cannot reach" in cause(good, "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}")
    worker = list(client.nthreads())[:1]
    client.run(lambda: setattr(__import__("tallybayes"), "__version__", "0.0.1"), workers=worker)
    try:
        assert f"{worker[0]} has tallybayes 0.0.1" in cause(good, *on(client))
    finally:
        client.run(
            lambda right: setattr(__import__("tallybayes"), "__version__", right), tb.__version__
        )
    assert not model.exists()


@pytest.mark.parametrize("options", [(), ("--model", "naive")])
@pytest.mark.parametrize("content", ["", "label,text\n", "label,text\n,no label\n"])
def test_a_file_with_nothing_to_learn_is_named(content, options, client, tmp_path):
    (path := tmp_path / "empty.csv").write_text(content)
    command = "train", path, "-o", tmp_path / "model", *options
    line = refusal(*command, *on(client))
    assert str(path) in line
    assert line == refusal(*command)


def test_workers_read_the_file_that_a_path_through_a_link_means(client, tmp_path):
    (tmp_path / "real" / "inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/inner")
    (tmp_path / "real" / "data.csv").write_text("label,text\nright,hello\n")
    (tmp_path / "data.csv").write_text("label,text\nwrong,hello\n")
    invoke("train", tmp_path / "link/../data.csv", "-o", model := tmp_path / "model", *on(client))
    assert tb.load(model).classes_.tolist() == ["right"]


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:x", "foo://127.0.0.1:1"])
def test_a_malformed_address_is_refused(address, files, tmp_path):
    command = "train", files / "text.parquet", "-o", tmp_path / "model", "--scheduler", address
    assert "not a scheduler's address" in refusal(*command)


def test_tls_needs_certificates(client, files, tmp_path):
    address = client.scheduler.address.replace("tcp", "tls")
    command = "train", files / "text.parquet", "-o", tmp_path / "model", "--scheduler", address
    assert "needs certificates" in refusal(*command)


def test_a_port_that_is_not_a_schedulers_gets_one_line(client, files, tmp_path, monkeypatch):
    def cause(address):
        command = "train", files / "text.parquet", "-o", tmp_path / "model"
        return refusal(*command, "--scheduler", address)

    def answer_as_a_web_server():
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            while connection.recv(4096):
                pass

    assert "is not a Dask scheduler" in cause(next(iter(client.nthreads())))
    monkeypatch.setattr("tallybayes.cluster.connecting._SECONDS_TO_CONNECT", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=answer_as_a_web_server, daemon=True).start()
        assert "is not a Dask scheduler" in cause(address)
        assert "it does not answer" in cause(address)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"require-encryption": True}, "encryption required"),
        ({"tls.ca-file": "absent.pem", "tls.client.cert": "absent.pem"}, "distributed.comm.tls"),
    ],
)
def test_dasks_own_settings_can_be_at_fault(settings, words, client, files, tmp_path):
    with dask.config.set({f"distributed.comm.{key}": value for key, value in settings.items()}):
        assert words in refusal("train", files / "text.parquet", "-o", tmp_path / "m", *on(client))


def test_a_worker_with_another_python_is_refused(client, files, tmp_path, monkeypatch):
    versions, worker = client.get_versions(), next(iter(client.nthreads()))
    versions["workers"][worker]["host"]["python"] = "3.1.2.final.0"
    monkeypatch.setattr(type(client), "get_versions", lambda _: versions)
    line = refusal("train", files / "text.parquet", "-o", tmp_path / "model", *on(client))
    assert f"{worker} has Python 3.1, and" in line


def test_a_lost_scheduler_gets_one_line(files, tmp_path):
    with cluster(1) as own:
        command = [*COMMAND, "train", *[files / "text.parquet"] * 200, "-o", tmp_path / "model"]
        with subprocess.Popen([*command, *on(own)], stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and not any(own.processing().values()):
                time.sleep(0.01)
            scheduler = own.run_on_scheduler(os.getpid)
            own.close()
            os.kill(scheduler, signal.SIGKILL)
            (line,) = process.communicate(timeout=60)[1].splitlines()
    assert "was lost" in line


def test_columns_of_one_frame_stay_in_step(client, tmp_path):
    frame = pl.read_csv(CUSTOMERS / "train.csv").to_pandas()
    dask.dataframe.from_pandas(frame, npartitions=9).to_parquet(tmp_path)
    parts = dask.dataframe.read_parquet(tmp_path)
    whole = file_bytes(tb.TextClassifier().fit(frame["note"], frame["churned"]))
    for each in (parts, parts.shuffle("note")):
        assert file_bytes(tb.TextClassifier().fit(each["note"], each["churned"])) == whole
    narrow = ["note", "churned"]
    assert file_bytes(tb.TableClassifier().fit(parts[narrow], "churned")) == file_bytes(
        tb.TableClassifier().fit(frame[narrow], "churned")
    )


def test_a_dask_array_is_read_as_an_array(client):
    X = np.random.default_rng(0).normal(size=(100, 4))
    y, blocks = X[:, 0] > 0, dask.array.from_array(X, (50, 2))
    found = tb.TableClassifier().fit(blocks, dask.array.from_array(y, 25))
    assert file_bytes(found) == file_bytes(tb.TableClassifier().fit(X, y))
    assert found.predict(blocks).tolist() == found.predict(X).tolist()


def test_bags_of_texts(client):
    texts, labels = synthetic(600)
    X, y = (dask.bag.from_sequence(items, npartitions=5) for items in (texts, labels))
    whole, found = tb.TextClassifier().fit(texts, labels), tb.TextClassifier().fit(X, y)
    assert file_bytes(found) == file_bytes(whole)
    assert found.predict(X).compute() == whole.predict(texts).tolist()
    assert found.predict_proba(X).compute() == whole.predict_proba(texts).tolist()
    assert found.score(X, y) == whole.score(texts, labels)
    assert file_bytes(found.partial_fit(X, y).unlearn(X, y)) == file_bytes(whole)
    with pytest.raises(tb.Error, match="partition 0: text 0 is of type int"):
        found.fit(y.map_partitions(list).repartition(1), y.repartition(1))
    with pytest.raises(tb.Error, match="same partitions"):
        found.fit(X, labels)
    with pytest.raises(tb.Error, match="cannot use a cluster"):
        tb.TextClassifier(refine=True).fit(X, y)


def test_data_frames(client):
    frame = pl.read_csv(CUSTOMERS / "train.csv").to_pandas()
    parts = dask.dataframe.from_pandas(frame, npartitions=7)
    whole = tb.TableClassifier().fit(frame, "churned")
    for X, y in ((parts, "churned"), (parts.drop(columns="churned"), parts["churned"])):
        assert file_bytes(tb.TableClassifier().fit(X, y)) == file_bytes(whole)
    assert whole.predict(parts).compute().tolist() == whole.predict(frame).tolist()
    assert whole.predict_proba(parts)["yes"].compute().to_numpy() == pytest.approx(
        whole.predict_proba(frame)[:, 1]
    )
    notes = tb.TextClassifier().fit(parts["note"], parts["churned"])
    assert file_bytes(notes) == file_bytes(tb.TextClassifier().fit(frame["note"], frame["churned"]))
    assert notes.predict(parts["note"]).compute().tolist() == notes.predict(frame["note"]).tolist()
