PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint strings constraints

install: .venv/installed

# Compiling all of torch and transformers would take minutes. Python compiles what is imported.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Flipwise needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@

# The browser's modules need no build. Node only checks them, and those tests skip without it.
node_modules/.package-lock.json: package.json package-lock.json
	if command -v npm >/dev/null; then npm ci --silent; fi

demo: install
	@exec $(BIN)/flipwise demo $(ARGS)

test: install node_modules/.package-lock.json
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	FLIPWISE_DATA_DIR=.mypy_cache/flipwise $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# After changing anything that participants read.
strings: install
	$(BIN)/python -m testbed.strings

# Pin what is installed now. A local label such as +cpu names a build, not a version.
constraints:
	{ echo '# The tested versions. `make constraints` writes this file.'; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//'; } > constraints.txt
