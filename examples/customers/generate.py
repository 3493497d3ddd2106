"""Write train.csv and test.csv beside this file. The seed is fixed, so they never change."""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

PARTS = {"train": 600, "test": 150}
FEES = {"basic": 20, "plus": 45, "premium": 80}
REMARKS = {
    "yes": ["the bill is too high", "the line keeps dropping", "wants to know how to cancel"],
    "no": ["is happy with the speed", "thanked the engineer", "wants to add a second line"],
}
ROUTINE = ["has a new address", "needs a copy of the invoice", "forgot the password"]


def note(generator, churned):
    contact = generator.choice(["Called", "Wrote", "Came by", "Used the chat"])
    day = generator.choice(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"])
    remarks = REMARKS[churned if generator.random() < 0.85 else generator.choice(["yes", "no"])]
    first, second = generator.sample(remarks + ROUTINE, 2)
    return f"{contact} on {day}: {first}, and {second}"


def customer(generator, number):
    plan = generator.choices(list(FEES), [5, 3, 2])[0]
    contract = generator.choices(["monthly", "yearly"], [3, 2])[0]
    age, days = round(generator.triangular(18, 80, 35)), generator.randrange(1800)
    calls = min(int(generator.expovariate(0.5)), 9)
    log_odds = (
        (0.8 if contract == "monthly" else -1.8)
        + (1.2 if (plan, contract) == ("premium", "monthly") else 0)
        + 0.6 * (calls - 2)
        - 0.05 * (age - 40)
        + (days - 1200) / 600
    )
    churned = "yes" if generator.random() < 1 / (1 + math.exp(-log_odds)) else "no"

    def or_gap(value, share):
        return "" if generator.random() < share else value

    return {
        "id": f"C{number:04}",
        "age": or_gap(age, 0.06),
        "plan": plan,
        "contract": contract,
        "region": or_gap(generator.choice(["north", "east", "south", "west"]), 0.04),
        "monthly_fee": f"{FEES[plan] * generator.uniform(0.8, 1.3):.2f}",
        "support_calls": calls,
        "joined": date(2020, 1, 1) + timedelta(days),
        "note": or_gap(note(generator, churned), 0.15),
        "churned": churned,
    }


def write(folder):
    generator, first = random.Random(0), 1
    for part, size in PARTS.items():
        rows = [customer(generator, number) for number in range(first, first + size)]
        first += size
        with (folder / f"{part}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    write(Path(__file__).parent)
