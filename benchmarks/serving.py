"""``tallybayes serve`` under load from wrk, beside scikit-learn behind the same framework."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks import corpora
from benchmarks.measuring import duration, print_table, run

# The corpus, and the texts in a request.
LOADS = [("mr", 1), ("imdb", 1), ("mr", 100), ("imdb", 100)]
SECONDS, CONNECTIONS, BODIES = 3, 4, 100
REQUESTS_FOR_MEMORY = 100_000

SCRIPT = """
local requests, turn = {}, 0
init = function(args)
  for body in io.lines(args[1]) do table.insert(requests, wrk.format("POST", nil, nil, body)) end
end
request = function() turn = turn % #requests + 1; return requests[turn] end
done = function(summary, latency)
  local failed = summary.errors.status + summary.errors.timeout + summary.errors.read
  print("figures", summary.requests, summary.duration, latency:percentile(99), failed)
end
"""


def report():
    if not shutil.which("wrk"):
        sys.exit("This report needs wrk.")
    rows = []
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("load.lua").write_text(SCRIPT)
        for corpus, size in LOADS:
            texts = corpora.load(corpus).test.texts
            bodies = (json.dumps({"texts": texts[at * 7 : at * 7 + size]}) for at in range(BODIES))
            (folder / "bodies").write_text("\n".join(bodies))
            with _started("benchmarks.serving", corpus) as (_, url):
                _, their_rate, their_tail = _load(url, folder)
            run(
                sys.executable,
                "-m",
                "tallybayes",
                "train",
                corpora.DATA / "text" / corpus / "train.csv.gz",
                "-o",
                folder / "model",
            )
            with _started("tallybayes", "serve", folder / "model", "--listen", ":0") as (
                server,
                url,
            ):
                _, rate, tail = _load(url, folder)
                if not rows:
                    memory = _memory(server, url, folder)
            figures = (f"{rate:,.0f}", duration(tail), f"{their_rate:,.0f}", duration(their_tail))
            rows.append((corpus, size, *figures, f"{rate / their_rate:.1f}×"))
    header = [
        "Corpus",
        "Texts a request",
        "Requests a second",
        "99th percentile",
        "scikit-learn",
        "99th percentile",
        "Ratio",
    ]
    print_table(f"HTTP, with {CONNECTIONS} connections", header, rows)
    print(f"\n{memory}")


def _load(url, folder):
    options = ("-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "-s", folder / "load.lua")
    output = run("wrk", *options, f"{url}predict", "--", folder / "bodies")
    requests, microseconds, tail, failed = map(float, output.partition("figures")[2].split())
    if failed:
        raise RuntimeError(f"{failed:.0f} requests failed")
    return requests, requests / microseconds * 1e6, tail / 1e6


def _memory(server, url, folder):
    def resident():
        status = Path(f"/proc/{server.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1e3

    before, requests = resident(), 0
    while requests < REQUESTS_FOR_MEMORY:
        requests += _load(url, folder)[0]
    return f"Memory: {before:.1f} MB, and {resident():.1f} MB after {requests:,.0f} more requests."


@contextmanager
def _started(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, next(line for line in server.stderr if "http://" in line).split()[-1]
        finally:
            server.terminate()


def serve_the_peer(corpus):
    """Words only, which is scikit-learn's fastest pipeline, straight on the event loop."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline
    from starlette.applications import Starlette
    from starlette.responses import JSONResponse
    from starlette.routing import Route

    from tallybayes.servers.address import Address
    from tallybayes.servers.http import connections

    pipeline = make_pipeline(CountVectorizer(), MultinomialNB()).fit(
        *corpora.load(corpus).train[1:]
    )
    classes = pipeline.classes_.tolist()

    async def predict(request):
        rows = pipeline.predict_proba((await request.json())["texts"]).tolist()
        shares = [dict(zip(classes, row, strict=True)) for row in rows]
        predictions = [
            {"label": max(row, key=row.get), "probability": max(row.values()), "probabilities": row}
            for row in shares
        ]
        return JSONResponse({"predictions": predictions})

    app, listener = (
        Starlette(routes=[Route("/predict", predict, methods=["POST"])]),
        Address.parse(":0").listen(),
    )
    connections.run(
        app, listener, 30, lambda: print(f"http://{Address.of(listener)}/", file=sys.stderr)
    )


if __name__ == "__main__":
    serve_the_peer(sys.argv[1])
