PYTHON ?= python3
PROFILE ?=
OUT ?=
SUDO ?=
ARGS ?=
PREFIX ?= /usr/local
DESTDIR ?=
DOCKER ?= docker
IMAGE ?= char2
PORT ?= 8888
EXHAUSTIVE ?= 1
CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19

export CHAR2_CACHE ?= $(CURDIR)/build
ifdef SUDO_UID
export PYTHONDONTWRITEBYTECODE := 1
endif
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
TABLES := $(filter-out claims,$(basename $(notdir $(wildcard experiments/*/*.toml))))
PAPERS := $(notdir $(patsubst %/claims.toml,%,$(wildcard experiments/*/claims.toml)))
SUDO_FLAG = $(if $(filter-out 0,$(SUDO)),--sudo)
RUN_FLAGS = $(if $(PROFILE),--profile "$(PROFILE)") $(if $(OUT),--out "$(OUT)") $(SUDO_FLAG) \
	--link paper-tables/regenerated $(ARGS)
RUN = $(BIN)/char2 run $(RUN_FLAGS)
SETUP = sh scripts/setup.sh "$(PYTHON)"
NEEDS =
IN_DOCKER = DOCKER="$(DOCKER)" IMAGE="$(IMAGE)" PYTHON="$(PYTHON)" exec sh scripts/docker.sh

.PHONY: help reproduce install test test-slow setup setup-dev notebooks lint clean $(TABLES) $(PAPERS)
.PHONY: docs docker docker-image docker-notebooks restore
.NOTPARALLEL:

help:
	@echo 'make reproduce   build, verify, measure and report every table'
	@echo '                 [PROFILE=smoke|standard|full] [OUT=DIR] [SUDO=1] [ARGS="flags of char2 run"]'
	@echo 'make TABLE       the same for one paper or table, with the same options. One of:'
	@echo '$(PAPERS) $(TABLES)' | fold -s -w 90 | sed 's/^/                 /'
	@echo 'make notebooks   open the notebooks in JupyterLab, on the latest run [ARGS="flags of jupyter lab"]'
	@echo 'make docker      the same as make reproduce, in a container [DOCKER=COMMAND] [IMAGE=NAME]'
	@echo '                 make docker-notebooks [PORT=8888] serves the notebooks; make docker-image only builds'
	@echo 'make restore     put back the turbo and governor settings that a killed run left [SUDO=1]'
	@echo 'make install     build and install libchar2 and the OpenSSL modules [PREFIX=DIR] [DESTDIR=DIR] [CC=COMPILER]'
	@echo 'make test        run the tests'
	@echo 'make test-slow   run the sanitizers, the emulated CPUs and the check of every variant'
	@echo 'make setup       only create .venv, with the command at .venv/bin/char2'
	@echo 'make lint        run the formatters in check mode, the linters and the type checker'
	@echo 'make docs        rewrite the lists and figures that the docs take from the drivers and results/reference'
	@echo 'make clean       remove .venv and the build cache; results stay'

# A compiler that ARGS names is checked by the run itself.
reproduce setup-dev $(TABLES) $(PAPERS): NEEDS = $(if $(filter --cc --cc=%,$(ARGS)),,--compiler)

reproduce: setup
	@$(RUN)

$(TABLES) $(PAPERS): setup
	@$(RUN) $@

docker:
	@$(IN_DOCKER) run $(RUN_FLAGS)

docker-image:
	@$(IN_DOCKER) image

docker-notebooks:
	@$(IN_DOCKER) notebooks "$(PORT)" $(ARGS)

restore:
	@PYTHONPATH=scripts "$(PYTHON)" -B -S -m char2.machine.host restore $(SUDO_FLAG)

install: setup
	@$(BIN)/python -m char2.build.install "$(PREFIX)" "$(DESTDIR)"

setup:
	@$(SETUP) $(NEEDS) requirements.txt

setup-dev: setup
	@$(SETUP) requirements-dev.txt

notebooks: setup
	@$(SETUP) requirements-notebooks.txt
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab notebooks $(ARGS)

docs: setup
	$(BIN)/python scripts/update_docs.py

test: setup-dev
	$(PYTEST)

test-slow: setup-dev
	$(PYTEST) --no-loadscope-reorder -m "slow$(if $(filter 0,$(EXHAUSTIVE)), and not exhaustive)"

lint: setup-dev
	$(BIN)/ruff format --check scripts tests
	$(BIN)/ruff check scripts tests
	$(BIN)/mypy
	$(CLANG_FORMAT) --dry-run --Werror $$(find impl/c tests -name '*.[ch]')
	$(BIN)/python scripts/lint_c.py $(CLANG_TIDY)

clean:
	rm -rf .venv build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
