"""What ``inspect`` shows of the classes, for either kind of model."""

from typing import Any

from tallybayes.cli.terminal import print_table
from tallybayes.core.words import amount


def print_classes(classes: list[dict[str, Any]], size: str) -> None:
    """``size`` is the key that says how much each class has learned."""
    rows = [("Class", size.title(), "Strongest features")]
    for each in classes:
        features = " | ".join(term["feature"] for term in each["top_features"])
        rows.append((each["label"], amount(each[size]), features))
    print_table(rows, "<><")
