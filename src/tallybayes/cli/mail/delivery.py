"""What ``mail filter`` does. Whatever goes wrong, the message goes out."""

import sys
from contextlib import suppress

# EX_TEMPFAIL: a mail server keeps the message and tries again later.
_TRY_AGAIN = 75


def deliver(arguments: list[str]) -> int:
    """Copy standard input to standard output with a verdict, and return the exit status."""
    message = stamped = sys.stdin.buffer.read()
    failure: BaseException | None = None
    try:
        # Imported here, so that even a broken installation loses no mail.
        from tallybayes.mail.raw import with_verdict

        stamped = with_verdict(message, None)
        stamped = with_verdict(message, _judge(message, arguments))
    except BaseException as error:  # an interrupt, or a panic in a parser, too
        failure = error
    try:
        sys.stdout.buffer.write(stamped)
        sys.stdout.buffer.flush()
    except OSError as error:
        failure = error
        with suppress(OSError):  # or Python would try again as it exits, and change the status
            sys.stdout.close()
    if failure is None:
        return 0
    from tallybayes.cli.messages import describe

    print(f"Error: {describe(failure)}", file=sys.stderr)
    return _TRY_AGAIN


def _judge(message: bytes, arguments: list[str]) -> str:
    from tallybayes.core.errors import Error
    from tallybayes.mail import MailFilter

    match arguments:
        case []:
            store = None
        case ["--store", store]:
            pass
        case [option] if option.startswith("--store="):
            store = option.removeprefix("--store=")
        case _:
            raise Error(f"mail filter takes only --store FILE, not {' '.join(arguments)}")
    with MailFilter(store) as mail:
        return mail.classify(message).stamp
