PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)
# The tests that drive the kernels hardest, for a second run with Numba's bounds checks on.
KERNEL_TESTS := tests/simulators tests/core tests/restricted_games/test_base_games.py tests/learning/test_advantages.py tests/wrappers/test_wrappers.py --ignore tests/simulators/test_compiling.py
IN_PARALLEL := --numprocesses 2 --dist loadfile
LOWEST := .venv/lowest
SITE_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'

.PHONY: install demo docs test test-bounds test-cuda test-lowest lint

install: .venv/installed

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python train/battlesnake_ppo.py --out $(RUN)
	$(BIN)/python train/evaluate.py --player $(RUN) --player territory --render $(RUN)/game.gif
	$(BIN)/python train/evaluate.py --player $(RUN) --player baseline
	@echo "A fair share among four is 25%. See the learning curve in $(RUN)/curve.png, and a game in $(RUN)/game.gif"

docs: install
	$(BIN)/sphinx-build --fail-on-warning --keep-going --quiet docs docs/_build

test: install
	$(BIN)/pytest $(IN_PARALLEL) --ignore tests/cuda

test-bounds: install
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(IN_PARALLEL) $(KERNEL_TESTS)

# Compiles every kernel to PTX, and runs it on a GPU if there is one, or else in an emulation.
test-cuda: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[cuda]'
	$(BIN)/pytest tests/cuda

# Each lower bound in setup.cfg becomes a pin, except torch's. The rest comes from the main environment.
$(LOWEST)/installed: .venv/installed
	$(BIN)/python -m venv --clear --without-pip $(LOWEST)
	$(BIN)/python $(SITE_PACKAGES) > "$$($(LOWEST)/bin/python $(SITE_PACKAGES))/main.pth"
	sed -n '/^install_requires/,/^$$/s/>=\([^,]*\).*/==\1/p' setup.cfg | grep -v ' torch==' > $(LOWEST)/pins.txt
	$(LOWEST)/bin/python -m pip install --quiet --no-compile --only-binary :all: --requirement $(LOWEST)/pins.txt
	touch $@

test-lowest: $(LOWEST)/installed
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels $(LOWEST)/bin/python -m pytest tests/arena/test_smoke.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
