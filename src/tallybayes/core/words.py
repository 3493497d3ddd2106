"""Numbers in messages."""


def counted(number: float, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{amount(number)} {noun if number == 1 else plural}"


def amount(number: float) -> str:
    return f"{number:,.2f}".removesuffix(".00")
