"""Learning and classifying many messages, with memory that does not grow with their number."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from tallybayes.mail import scoring
from tallybayes.mail.features import extract
from tallybayes.mail.parsing import Origin, Parsed
from tallybayes.mail.store import Store
from tallybayes.mail.verdicts import Classification

if TYPE_CHECKING:
    from tallybayes.mail.records import Snapshot

# Past this many lookups, loading all the counts is quicker.
_KEYS_WORTH_A_SNAPSHOT = 30_000


def _started(batches: Iterable[Parsed]) -> Iterator[Parsed]:
    """Set the workers going, so that they parse while NumPy and Numba are imported."""
    batches = iter(batches)
    return chain([first] if (first := next(batches, None)) else [], batches)


def learn(store: Store, batches: Iterable[Parsed], *, forget: bool = False) -> Counter[str]:
    """A transaction takes a few thousand messages, so an interrupted run keeps most of its work."""
    batches = _started(batches)
    from tallybayes.mail import ledger

    def entries(parsed: Parsed) -> list[ledger.Entry]:
        if forget:
            return [ledger.Entry(identity, None) for identity in parsed.identities]
        return ledger.entries_of(parsed.identities, parsed.labels, extract(parsed.bundle)[0])

    outcomes = Counter[str]()
    for batch in ledger.in_batches(chain.from_iterable(map(entries, batches))):
        with store.writing() as transaction:
            outcomes += ledger.update(transaction, batch, None)
    return outcomes


def classify(
    store: Store, batches: Iterable[Parsed]
) -> Iterator[tuple[Origin, int, Classification]]:
    """Each message's origin, the label that it came with, and its verdict."""
    snapshot: Snapshot | None = None
    looked_up = 0
    for parsed in batches:
        features = extract(parsed.bundle)[0]
        looked_up += len(features.keys)
        if snapshot is None:
            with store.reading() as transaction:
                totals, settings = transaction.totals, transaction.settings
                if looked_up < _KEYS_WORTH_A_SNAPSHOT:
                    seen = transaction.look_up(features.keys)
                else:
                    from tallybayes.mail import records

                    snapshot = records.Snapshot(transaction)
        if snapshot is not None:
            seen = snapshot.look_up(features.keys)
        scores, _ = scoring.score(features, seen, totals)
        verdicts = (Classification(score, totals, settings) for score in scores)
        yield from zip(parsed.origins, parsed.labels, verdicts, strict=True)
