SHELL := /bin/bash
RUN := source scripts/activate.sh &&

.PHONY: demo test docs figures env lint bench check-install

demo: env
	@$(RUN) scripts/demo.sh demo

# A killed run can leave QIIME 2's cache locked, so each run has a folder of its own.
test:
	@scripts/setup-env.sh test
	@$(RUN) export TMPDIR=$$(mktemp -d) && trap 'rm -rf "$$TMPDIR"' EXIT && python -m pytest $(ARGS)

docs:
	@scripts/setup-env.sh docs
	@$(RUN) python -m scripts.site.build $(ARGS)

figures:
	@scripts/setup-env.sh docs
	@$(RUN) python -m scripts.site.figures

env:
	@scripts/setup-env.sh

lint: | .venv-current
	.venv-current/bin/ruff check .
	.venv-current/bin/ruff format --check .
	.venv-current/bin/mypy

.venv-current: | env
	scripts/setup-current.sh

bench: env
	@$(RUN) scripts/setup-peers.sh && python -m benchmarks $(ARGS)

check-install: env
	scripts/check-install.sh
