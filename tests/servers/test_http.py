"""``tallybayes serve``, as a real process, with real clients and a real browser."""

import json
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest
from selenium.webdriver.support.wait import WebDriverWait

import tallybayes as tb
from tallybayes.core import limits
from tests.browser import select, texts
from tests.support import COMMAND, CUSTOMERS, REVIEWS, invoke, refusal

TEXTS = ["Hot and tasty", "太慢了，不好吃", "", "\ud800 %s"]
SHORT = b'{"text": "a"}'
ROW = {"age": 71, "plan": "basic", "support_calls": 6, "joined": "2024-01-02", "note": "too high"}


@contextmanager
def serving(model, *options):
    command = [*COMMAND, "serve", str(model), "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "http://" in line).split()[-1]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.process, client.model = process, model
                yield client
        finally:
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=60)[1]


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    invoke("train", REVIEWS / "train.csv", "-o", path := tmp_path_factory.mktemp("http") / "m")
    with serving(path, "--timeout", "1.5", "--allow-host", "Models.example") as client:
        yield client


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("http") / "m"
    invoke("train", CUSTOMERS / "train.csv", "--label", "churned", "-o", path)
    with serving(path) as client:
        yield client


def post(client, route, body):
    return client.post(route, content=body if isinstance(body, bytes) else json.dumps(body))


def connect(client, first=b""):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30)
    connection.sendall(first)
    return connection


def head(length):
    return b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


def status_of(connection):
    return int(connection.recv(4096).split()[1])


@pytest.mark.parametrize("copies", [0, 1, 3000])
def test_texts_get_the_librarys_predictions(text, copies):
    found = post(text, "/predict", {"texts": TEXTS * copies}).json()["predictions"]
    expected = tb.load(text.model).predict_proba(TEXTS * copies).tolist()
    assert [list(each["probabilities"].values()) for each in found] == expected
    assert [each["probability"] for each in found] == list(map(max, expected))
    assert [each["label"] for each in found[:2]] == ["good", "bad"][: 2 * copies]


def test_rows_get_the_fields_that_the_command_prints(table):
    printed = invoke("predict", table.model, "--input", json.dumps(ROW), "--format", "jsonl").stdout
    assert post(table, "/predict", {"rows": [ROW]}).json() == {"predictions": [json.loads(printed)]}


def test_costs_and_abstaining(text):
    def label(**options):
        return post(text, "/predict", {"text": "tasty", **options}).json()["predictions"][0][
            "label"
        ]

    assert (label(), label(min_confidence=1), label(costs={"bad": {"good": 1e9}})) == (
        "good",
        None,
        "bad",
    )


def test_explanations_are_the_commands(text, table):
    for client, noun, one in ((text, "text", TEXTS[1]), (table, "row", ROW)):
        given = one if noun == "text" else json.dumps(one)
        expected = json.loads(invoke("explain", client.model, "--input", given, "--json").stdout)
        assert post(client, "/explain", {noun: one}).json() == expected
        assert post(client, "/explain", {f"{noun}s": [one] * 2}).json() == {
            "explanations": [expected] * 2
        }


@pytest.mark.parametrize(
    ("kind", "body", "status", "words"),
    [
        ("text", b"", 400, "not JSON"),
        ("text", b'{"texts": ["\xff"]}', 400, "not JSON"),
        ("text", b"[" * 200_000, 400, "nested too deeply"),
        ("text", [], 400, "JSON object"),
        ("text", {"rows": [{}]}, 400, '"texts"'),
        ("text", {"texts": "one"}, 400, '"texts"'),
        ("text", {"texts": ["a", 5]}, 400, "texts[1]"),
        ("text", {"texts": ["a"], "costs": {"bad": 3}}, 400, "costs"),
        ("text", {"texts": ["a"], "costs": [[10**400]]}, 400, "costs"),
        ("text", {"texts": ["a"], "min_confidence": 10**400}, 400, "min_confidence"),
        ("text", {"texts": [""] * (limits.MAX_REQUEST_ROWS + 1)}, 413, "limit"),
        ("table", {"texts": ["a"]}, 400, '"rows"'),
        ("table", {"rows": [ROW, {"age": "old"}]}, 400, "row 1: 'old' in 'age'"),
        ("table", {"rows": [{"plan": ["a"]}]}, 400, "rows[0]"),
        ("table", {"rows": [ROW, {"Age": 30}]}, 400, "two ways"),
        ("table", {"rows": [{"height": 2}]}, 400, "no column"),
        ("table", {"rows": [{str(key): 1} for key in range(50_000)]}, 400, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_why(kind, body, status, words, request):
    reply = post(request.getfixturevalue(kind), "/predict", body)
    assert (reply.status_code, words in reply.json()["error"]) == (status, True)


def test_other_routes_methods_and_names(text):
    assert text.get("/health").json()["classes"] == ["bad", "good"]
    assert [text.get(route).status_code for route in ("/predict", "/nothing")] == [405, 404]
    statuses = [
        text.get("/health", headers={"Host": host}).status_code
        for host in ("other.example", "models.example:80", "[::1]:80")
    ]
    assert statuses == [421, 200, 200]


def test_broken_requests_get_their_status_and_hold_up_nobody(text):
    starts = {
        b"": 408,
        b"POST /pre": 408,
        head(100) + b"{": 408,
        head(limits.MAX_REQUEST_BYTES + 1): 413,
        b"GET / HTTP/1.1\r\nX: " + b"x" * (limits.MAX_HEAD_BYTES + 1): 431,
        head(0).replace(b": 0", b": " + b"0" * 5000): 400,
        b"\0\1 nonsense\r\n\r\n": 400,
    }
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(text, start)) for start in starts]
        (cut := stack.enter_context(connect(text, head(100) + b"{"))).shutdown(socket.SHUT_WR)
        assert post(text, "/predict", {"texts": ["a"]}).status_code == 200
        assert [*map(status_of, connections), status_of(cut)] == [*starts.values(), 400]


def test_a_body_of_unstated_length_is_limited_too(table):
    assert table.post("/predict", content=iter([b" " * 1_000_000] * 17)).status_code == 413


def test_a_client_that_stops_sending_still_gets_its_answer(text):
    body = json.dumps({"texts": TEXTS * 2000}).encode()
    with connect(text, head(len(body)) + body) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert status_of(connection) == 200


def test_a_replaced_model_is_picked_up_and_sigterm_finishes_requests(text, table, tmp_path):
    shutil.copy(text.model, path := tmp_path / "model")
    with serving(path) as client, ThreadPoolExecutor(2) as pool:
        asked = pool.map(lambda _: post(client, "/predict", {"text": "a"}).status_code, range(200))
        invoke("learn", path, REVIEWS / "test.csv")
        assert set(asked) == {200}
        learned = tb.load(path).class_count_.sum()
        assert client.get("/health").json()["learned"] == learned
        path.write_bytes(b"damaged")
        assert (
            client.get("/health").json().items() >= {"status": "stale", "learned": learned}.items()
        )
        shutil.copy(table.model, path)
        assert client.get("/health").json().items() >= {"status": "ok", "kind": "table"}.items()

        body = json.dumps({"rows": [ROW]}).encode()
        with connect(client, head(len(body)) + body[:5]) as connection:
            client.get("/health")  # by its answer, the server has read the other's head
            client.process.send_signal(signal.SIGTERM)
            with pytest.raises(subprocess.TimeoutExpired):
                client.process.wait(0.5)
            connection.sendall(body[5:])
            assert status_of(connection) == 200
        assert client.process.wait(30) == 0


def test_a_server_that_cannot_start_says_why(text):
    taken = f"127.0.0.1:{text.base_url.port}"
    assert f"cannot listen on {taken}" in refusal("serve", text.model, "--listen", taken)
    assert "HOST:PORT" in refusal("serve", text.model, "--listen", "somewhere")


def shown(browser, words):
    WebDriverWait(browser, 20).until(lambda _: words in texts(browser, "#result")[0])


def test_the_page_shows_probabilities_and_evidence_as_one_types(text, browser):
    browser.get(str(text.base_url))
    select(browser, "textarea")[0].send_keys(typed := "<img src=x> 太慢了，不好吃")
    shown(browser, typed)
    assert texts(browser, ".bars th") == ["bad", "good"]
    assert "不" in "".join(texts(browser, "mark"))
    assert select(browser, "#result img") == browser.get_log("browser") == []


def test_the_page_takes_a_row(table, browser):
    browser.get(str(table.base_url))
    select(browser, "[name=contract]")[0].send_keys("yearly")
    shown(browser, "contract = yearly")
    assert texts(browser, ".bars th")[0] == "no"
    select(browser, "[name=age]")[0].send_keys("<b>old")
    shown(browser, "'<b>old' in 'age' is not a number")
    browser.get_log("browser")  # the refusal is logged, and no later test should see it


@pytest.mark.parametrize("end", [b"", b", close"])
def test_an_offer_of_http_2_is_ignored_and_the_body_is_read(text, end):
    """Java's client makes one with every request."""
    offer = b"\r\nConnection: Upgrade, HTTP2-Settings%s\r\nUpgrade: h2c\r\n\r\n" % end
    first = head(len(SHORT)).replace(b"\r\n\r\n", offer)
    with connect(text, first + SHORT) as whole, connect(text, first) as split:
        text.get("/health")
        split.sendall(SHORT)
        assert [status_of(whole), status_of(split)] == [200, 200]


def test_requests_sent_ahead_are_read_only_as_fast_as_they_are_answered(table):
    many = (head(len(SHORT)) + SHORT) * 1000
    with connect(table) as connection:
        connection.setblocking(False)
        sent = answers = 0
        while answers < 2000 and sent < (most := 16_000_000):
            with suppress(BlockingIOError):
                sent += connection.send(many[sent % len(many) :])
            with suppress(BlockingIOError):
                answers += connection.recv(1 << 16).count(b"HTTP/1.1")
        assert sent < most
    assert table.get("/health").status_code == 200  # and leaving them logs no traceback


def test_headers_after_the_body_are_limited_too(text):
    start = head(0).replace(b"Content-Length: 0", b"Transfer-Encoding: chunked") + b"0\r\nX: "
    with connect(text, start) as connection:
        text.get("/health")
        connection.sendall(b"x" * (limits.MAX_HEAD_BYTES + 1))
        assert status_of(connection) == 431


def test_answers_that_nobody_reads_do_not_pile_up(tmp_path):
    labels = [letter * 400 for letter in "ab"]
    tb.TextClassifier().fit(["good", "bad"], labels).save(path := tmp_path / "model")
    body = json.dumps({"texts": [""] * (limits.MAX_HELD_BYTES // 1200)}).encode()
    with serving(path) as client:
        with connect(client, head(len(body)) + body) as unread:
            assert status_of(unread) == 200
            statuses = [post(client, "/predict", {"texts": [""] * n}).status_code for n in (999, 1)]
            assert statuses == [503, 200]
        client.get("/health")
        assert post(client, "/predict", {"texts": [""] * 999}).status_code == 200


def test_sigterm_finishes_a_request_whose_headers_are_arriving(text):
    with serving(text.model) as client, connect(client, head(len(SHORT))[:20]) as connection:
        client.get("/health")
        client.process.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            client.process.wait(0.5)
        connection.sendall(head(len(SHORT))[20:] + SHORT)
        assert status_of(connection) == 200
        assert client.process.wait(4) == 0


def test_at_the_limit_the_longest_idle_connection_makes_way(text):
    with serving(text.model) as client, ExitStack() as stack:

        def join(first=b""):
            return stack.enter_context(connect(client, first))

        request = head(len(SHORT)) + SHORT
        busy = [join(request[:20]), join(request[:-1])]
        assert status_of(served := join(request)) == 200
        time.sleep(0.1)
        silent = join()
        for _ in range(limits.MAX_HTTP_CONNECTIONS - 4):
            join(request[:20])
        time.sleep(1.5)
        for _ in range(2):
            assert status_of(join(request + request[:20])) == 200
        assert b"HTTP" not in b"".join(iter(lambda: served.recv(4096), b""))
        assert [status_of(silent), status_of(join())] == [503, 503]
        for connection, rest in zip(busy, (request[20:], request[-1:]), strict=True):
            connection.sendall(rest)
            assert status_of(connection) == 200
