# Every target sets up what it needs in .venv. Python 3.11 or later is all that it assumes.
PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo.tally

.PHONY: demo test lint benchmark clean

demo: .venv/base
	@mkdir -p build
	$(BIN)/tallybayes train examples/reviews/train.csv -o $(DEMO)
	@echo
	$(BIN)/tallybayes evaluate $(DEMO) examples/reviews/test.csv
	@echo
	$(BIN)/tallybayes predict $(DEMO) --input "Hot, tasty and quick" --input "太慢了，不好吃"
	@echo
	$(BIN)/tallybayes explain $(DEMO) --input "The dumplings were not fresh" --top 6
	@echo
	$(BIN)/tallybayes explain $(DEMO) --input "我很喜欢这家的汤" --top 6

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/benchmark
	@benchmarks/install-peers
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf .venv build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev .venv/benchmark: .venv/%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
