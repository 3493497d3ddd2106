"""Learning and classifying many messages, with memory that does not grow with their number."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from tallybayes.mail import scoring
from tallybayes.mail.features import extract
from tallybayes.mail.parsing import Origin, Parsed
from tallybayes.mail.store import Store
from tallybayes.mail.verdicts import Classification

_KEYS_WORTH_LOADING_ALL = 20_000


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
    looked_up, has_all = 0, False
    for parsed in batches:
        features = extract(parsed.bundle)[0]
        if not has_all:
            looked_up += len(features.keys)
            has_all = looked_up >= _KEYS_WORTH_LOADING_ALL
            with store.reading() as transaction:
                table = transaction.table(None if has_all else features.keys)
        totals, settings = transaction.totals, transaction.settings
        scores, _ = scoring.score(features, table, totals)
        verdicts = (Classification(score, totals, settings) for score in scores)
        yield from zip(parsed.origins, parsed.labels, verdicts, strict=True)
