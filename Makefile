PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench

demo: .venv/installed
	$(BIN)/allennlp train training_config/demo.jsonnet --force -s runs/demo
	$(BIN)/allennlp evaluate runs/demo/model.tar.gz fixtures/tree/test.conllu
	$(BIN)/allennlp predict runs/demo/model.tar.gz fixtures/tree/test.conllu \
		--use-dataset-reader --output-file runs/demo/test.conllu
	@sed '/^$$/q' runs/demo/test.conllu

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

bench: .venv/installed .venv-peers/installed
	$(BIN)/python -m benchmarks --peer-python .venv-peers/bin/python $(BENCH_ARGS)

.venv/requirements: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

# The patched AllenNLP is a copy even in an editable install, so a changed patch reinstalls it.
.venv/installed: .venv/requirements pyproject.toml hatch_build.py patches $(wildcard patches/*)
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# Peers pin versions of their own, so they live apart and are installed without dependencies.
.venv-peers/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/requirements.txt
	.venv-peers/bin/pip install --quiet --no-deps supar==1.1.4
	touch $@
