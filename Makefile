PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
SCENARIOS := $(notdir $(patsubst %/molecule.yml,%,$(wildcard molecule/*/molecule.yml)))
LAB := $(BIN)/python -m tests.lab
export PATH := $(BIN):$(PATH)

.PHONY: demo test check lint types unit scenario bench compat galaxy campaign lab-down docs
# One lab at a time.
.NOTPARALLEL:

demo: $(VENV)/ready
	$(LAB) setup
	$(LAB) up
	$(LAB) exec -- ansible-playbook site.yml
	@echo "The lab is up. Look around with: $(LAB) exec -- kubectl get nodes,pods -A"
	@echo "Enter a node with: $(LAB) shell a910. Remove the lab with: make lab-down"

test: check
	$(LAB) setup
	@set -e; for name in $(SCENARIOS); do $(MAKE) --no-print-directory scenario S=$$name; done

check: lint types unit

lint: $(VENV)/ready
	ruff check .
	ruff format --check .
	ansible-lint --offline </dev/null

types: $(VENV)/ready
	mypy

unit: $(VENV)/ready
	pytest -q

scenario: $(VENV)/ready
	$(if $(filter $(S),$(SCENARIOS)),,$(error Give S as one of: $(SCENARIOS)))
	molecule test --scenario-name $(S) </dev/null

bench: $(VENV)/ready
	$(BIN)/python -m benchmarks $(B)

compat: $(VENV)/ready
	$(BIN)/python -m tests.compat

galaxy: $(VENV)/ready
	$(BIN)/python -m tests.galaxy

campaign: $(VENV)/ready
	$(BIN)/python -m tests.campaign

lab-down: $(VENV)/ready
	$(LAB) down

docs: $(VENV)/ready
	$(BIN)/python -m tools.variable_reference > docs/variables.md

$(VENV)/ready: requirements.txt requirements-dev.txt
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || (apt-get update && apt-get install -y python3-venv)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
