PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)
# The tests that drive the kernels hardest, for a second run with Numba's bounds checks on.
KERNEL_TESTS := tests/simulators tests/core tests/restricted_games/test_base_games.py tests/learning/test_advantages.py tests/wrappers/test_wrappers.py --ignore tests/simulators/test_compiling.py

.PHONY: install demo test test-bounds lint

install: .venv/installed

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python train/battlesnake_ppo.py --out $(RUN)
	$(BIN)/python train/evaluate.py --player $(RUN) --player safe_random
	$(BIN)/python train/evaluate.py --player $(RUN) --games 100 --render $(RUN)/game.gif
	@echo "Watch the trained snakes in $(RUN)/game.gif"

test: install
	$(BIN)/pytest

test-bounds: install
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(KERNEL_TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
