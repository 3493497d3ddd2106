# Every target sets up what it needs in .venv. Python 3.11 or later is all that it assumes.
PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo.tally
OLDEST := build/oldest

# The tests that lean most on other libraries. Of those left out, one is slow and two are
# scikit-learn's own, which have faults in its older releases.
OLDEST_TESTS := tests/cli/test_commands.py tests/cli/test_files.py tests/estimators \
	tests/mail/imap/test_connecting.py tests/mail/imap/test_sorting.py tests/mail/test_message.py \
	tests/modelfile tests/naive_bayes/test_conventions.py tests/outputs tests/servers/test_http.py \
	tests/sources tests/tables/test_columns.py tests/tables/test_conventions.py \
	tests/test_cluster.py tests/test_manual.py tests/tokens \
	-k "not (killed or check_positive_only_tag_during_fit or scikit_learns_own_tests)"

.PHONY: demo test lint check-install check-oldest benchmark clean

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

check-install: .venv/uv
	$(BIN)/python .ci/check_install.py

# Needs Python 3.11, since some of the oldest releases have no wheels for later ones.
check-oldest: .venv/uv
	rm -rf $(OLDEST)
	$(BIN)/uv venv --quiet --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct --editable ".[test]"
	$(OLDEST)/bin/pytest --quiet $(OLDEST_TESTS)

benchmark: .venv/benchmark
	@benchmarks/install-peers
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf .venv build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	@touch $@

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev .venv/benchmark: .venv/%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
