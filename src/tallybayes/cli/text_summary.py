"""What ``inspect`` shows of a text model."""

from typing import Any

import click

from tallybayes.cli.class_summary import print_classes
from tallybayes.cli.terminal import print_table
from tallybayes.core.words import amount
from tallybayes.text.explaining import top_features
from tallybayes.text.model import TextModel


def summarise(model: TextModel, top: int) -> dict[str, Any]:
    counts = model.counts
    strongest = (
        top_features(model, model.classes, top) if counts.documents else [[]] * len(model.classes)
    )
    biases = model.calibration.biases_of(model.classes).tolist()
    per_class = zip(model.classes, counts.class_documents.tolist(), biases, strongest, strict=True)
    return {
        "kind": "text",
        "parameters": model.spec.parameters(),
        "columns": model.columns._asdict(),
        "documents": counts.documents,
        "tokens": len(counts.vocabulary.keys),
        "features": counts.features,
        "pruned": counts.is_pruned,
        "slopes": model.calibration.slopes,
        "classes": [
            {
                "label": label,
                "documents": documents,
                "bias": bias,
                "top_features": [term._asdict() for term in terms],
            }
            for label, documents, bias, terms in per_class
        ],
    }


def show(summary: dict[str, Any]) -> None:
    parameters, columns = dict(summary["parameters"]), summary["columns"]
    parameters["stop_words"] = parameters["stop_words"] and f"{len(parameters['stop_words'])} words"
    settings = ", ".join(
        f"{name}={value}" for name, value in parameters.items() if value is not None
    )
    facts = [
        ("Model", f"{summary['kind']}: {settings}"),
        ("Columns", f"{columns['label']} from {', '.join(columns['texts'])}"),
        *((name.title(), amount(summary[name])) for name in ("documents", "tokens", "features")),
    ]
    if summary["pruned"]:
        facts.append(("Pruned", "rare features have been dropped"))
    slopes = ", ".join(f"{slope:.3f}" for slope in summary["slopes"])
    facts.append(("Calibration", f"slope {slopes}"))
    print_table(facts, "<")
    click.echo()
    print_classes(summary["classes"], "documents")
