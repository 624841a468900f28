PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
NODE_MODULES := vscode-extension/node_modules/.package-lock.json
OPENAPI := build/api.github.com.json
EDITORS := $(HOME)/.cache/ccrep-e2e

.PHONY: run test lint vsix e2e bench pins

run: $(INSTALLED)  ## Suggest a message for this checkout's last commit, and review it.
	@$(BIN)/ccrep suggest --commit HEAD
	@echo
	@$(BIN)/ccrep review --commit HEAD

test: $(INSTALLED) $(OPENAPI)
	$(BIN)/pytest -q

lint: $(INSTALLED) $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm --prefix vscode-extension run check

vsix: $(NODE_MODULES)  ## Build vscode-extension/ccrep.vsix.
	npm --prefix vscode-extension run package

e2e: $(INSTALLED) $(EDITORS)/bin/code-server vsix  ## Drive real VS Code, Neovim and llama.cpp. Needs micromamba and apt.
	command -v chromium || { apt-get update && apt-get install -y chromium fonts-dejavu-core; }
	$(BIN)/pip install --quiet --constraint constraints.txt gguf playwright
	PATH="$(EDITORS)/bin:$$PATH" $(BIN)/pytest -q tests/e2e

bench: $(INSTALLED) $(EDITORS)/bin/code-server  ## Time ccrep beside its peers on the clone at REPO.
	test -x /usr/bin/time || { apt-get update && apt-get install -y time; }
	$(BIN)/pip install --quiet --constraint constraints.txt gguf
	PATH="$(CURDIR)/$(BIN):$(EDITORS)/bin:$$PATH" PYTHONPATH=tests \
		python benchmarks/peers.py $(or $(REPO),.) --device $(or $(DEVICE),cpu)

pins: $(INSTALLED)  ## Record what is installed as the pinned versions.
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(NODE_MODULES): vscode-extension/package-lock.json
	npm --prefix vscode-extension ci

# GitHub's description of its API, which the tests hold their stand-in for GitHub to.
$(OPENAPI):
	mkdir -p build
	npm pack --silent --pack-destination build @octokit/openapi@24.0.0
	tar -xzf build/octokit-openapi-24.0.0.tgz -C build --strip-components=2 package/generated/api.github.com.json
	rm build/octokit-openapi-24.0.0.tgz

$(EDITORS)/bin/code-server:
	micromamba create --yes --prefix $(EDITORS) --channel conda-forge code-server=4.114.0 nvim=0.12.2 'llama.cpp=*=cpu*'
