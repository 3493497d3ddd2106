"""What each verb that carries a message replies."""

import re

from tallybayes.mail import Classification, MailFilter
from tallybayes.mail.ledger import KNOWN
from tallybayes.mail.raw import STATUS_HEADER, TEST_PREFIX, VERDICT_HEADER, with_headers
from tallybayes.mail.verdicts import LABELS, SPAM
from tallybayes.mail.wording import explained
from tallybayes.servers.spamd.protocol import Refusal, Request, Status, success

_OUR_HEADERS = f"{VERDICT_HEADER}|X-Spam-[!-9;-~]*+"
# Where spamc takes its own copy of the body from, to put after the headers that it gets back.
_END_OF_HEADERS = re.compile(rb"\n\n|\r\n\r\n")
_TERMS_REPORTED = 10
# No score comes near this, and clients have little room for digits.
_HIGHEST_THRESHOLD = 999.0


def judge(mail: MailFilter, request: Request) -> bytes:
    result = mail.classify(request.message)
    is_spam, (score, threshold) = result.verdict == SPAM, printed_scores(result)
    headers: dict[str, object] = {"Spam": f"{is_spam} ; {score} / {threshold}"}
    match request.verb:
        case "CHECK":
            return success(headers)
        case "PROCESS":
            body = _stamped(request.message, result)
        case "HEADERS":
            end = _END_OF_HEADERS.search(request.message)
            body = _stamped(request.message[: end.end() if end else None], result)
        case "SYMBOLS":
            body = _symbol(result).encode()
        case "REPORT_IFSPAM" if not is_spam:
            body = b""
        case _:
            body = explained(result, _TERMS_REPORTED).encode()
    # Exim speaks 1.2, and would take any header after Spam for the start of the report.
    if request.minor_version > 2 or request.verb in ("PROCESS", "HEADERS"):
        headers["Content-length"] = len(body)
    return success(headers, body)


def tell(mail: MailFilter, request: Request) -> bytes:
    """A reply without a header means that there was nothing to change."""
    label = request.headers.get("message-class")
    match request.is_local("set"), request.is_local("remove"):
        case True, True:
            raise Refusal(Status.EX_PROTOCOL, "a message cannot be both set and removed")
        case True, False:
            if label is None or label not in LABELS:
                raise Refusal(Status.EX_PROTOCOL, "Message-class must be spam or ham")
            if mail.learn(request.message, label) != KNOWN:
                return success({"DidSet": "local"})
        case False, True if mail.unlearn(request.message):
            return success({"DidRemove": "local"})
    return success({})


def printed_scores(result: Classification) -> tuple[str, str]:
    """The score and the threshold, in the tenths that clients show.

    Clients compare the two themselves, so the score reaches the threshold exactly for spam.
    """
    score = round(10 * result.score)
    threshold = round(10 * min(result.settings.spam_above, _HIGHEST_THRESHOLD))
    score = max(score, threshold) if result.verdict == SPAM else min(score, threshold - 1)
    return f"{score / 10:.1f}", f"{threshold / 10:.1f}"


def _symbol(result: Classification) -> str:
    return TEST_PREFIX + result.verdict.upper()


def _stamped(message: bytes, result: Classification) -> bytes:
    is_spam, (score, threshold) = result.verdict == SPAM, printed_scores(result)
    status = f"{'Yes' if is_spam else 'No'}, score={score} required={threshold}"
    headers = {VERDICT_HEADER: result.stamp, STATUS_HEADER: f"{status} tests={_symbol(result)}"}
    if is_spam:  # spamass-milter takes any flag for a yes, even NO
        headers["X-Spam-Flag"] = "YES"
    return with_headers(message, headers, _OUR_HEADERS)
