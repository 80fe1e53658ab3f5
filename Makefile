PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test mypy pytest bench

# $(call demo,config,test file,folder)
define demo
	$(BIN)/allennlp train training_config/$(1) --force -s $(3)
	$(BIN)/allennlp evaluate $(3)/model.tar.gz $(2)
	$(BIN)/allennlp predict $(3)/model.tar.gz $(2) --use-dataset-reader --output-file $(3)/$(notdir $(2))
endef

demo: .venv/installed
	$(call demo,demo.jsonnet,fixtures/tree/test.conllu,runs/demo)
	$(call demo,sdp/demo.jsonnet,fixtures/sdp/test.sdp,runs/demo-sdp)
	$(call demo,srl/demo.jsonnet,fixtures/srl/test.conll09,runs/demo-srl)
	@for parsed in runs/demo*/test.*; do echo; echo "$$parsed"; sed '/^$$/q' "$$parsed"; done

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) --no-print-directory --jobs 2 mypy pytest

mypy: .venv/installed
	$(BIN)/mypy

# Tests start hundreds of commands, so they keep bytecode even where Python is told not to.
# The threads of two test processes would otherwise spin on each other's cores.
pytest: .venv/installed
	PYTHONDONTWRITEBYTECODE= OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist worksteal

bench: .venv/installed .venv-peers/installed
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

# allennlp-models has the stock baselines. With its dependencies it would replace our AllenNLP.
.venv/requirements: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps allennlp-models==2.10.1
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
