PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true

INSTALLED := .venv/installed
SERVERS := .venv/servers/bin/kube-apiserver
OLDEST := .venv/oldest-kubeflow

# What the synthetic documents are drawn with, as Debian names it.
FONTS := $(addprefix fonts-,arphic-ukai breip bwht comic-neue dancingscript dejavu-core dkg-handwriting ebgaramond \
	ecolier-court font-awesome freefont-ttf gnutypewriter jura kaushanscript kristi lato leckerli-one levien-typoscript \
	liberation lobster noto-core ocr-a ocr-b oldstandard rufscript urw-base35 wqy-microhei) hershey-fonts-data wamerican

.PHONY: repro test quick lint install lock networks starter gpu-check

repro: $(INSTALLED)
	.venv/bin/dvc repro

# A file's tests share their servers, so each file stays in one process.
test: $(INSTALLED) $(SERVERS) $(OLDEST)
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The tests that need no trained model and no server.
QUICK := compiled docs fuzz gpu_faults imaging layouts metrics msn properties schedules splits_and_pairs structure
quick: $(INSTALLED)
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 $(QUICK:%=tests/test_%.py)

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

install: $(INSTALLED)

# Runs the CUDA tests and the networks' speed rows, and records both in benchmarks/results.
gpu-check: $(INSTALLED)
	.venv/bin/python -m benchmarks.gpu_check .inkproof/benchmarks

INSTALL_FONTS = dpkg --status $(FONTS) >/dev/null 2>&1 || $(shell command -v sudo) sh -c \
	'apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends $(FONTS)'

# Trains the stroke network and the locator, a core each, and replaces their weights in src/inkproof/imaging.
networks: $(INSTALLED)
	$(INSTALL_FONTS)
	printf '%s\n' --stroke-steps=0 --locator-steps=0 | xargs -P 2 -n 1 .venv/bin/python -m inkproof.training.segmentation_networks

# Fits the starter's statistics, and sets the portable thresholds on the public datasets in the folder ARCHIVES.
starter: $(INSTALLED)
	$(if $(ARCHIVES),,$(error give the folder of the public datasets as ARCHIVES=FOLDER))
	$(INSTALL_FONTS)
	.venv/bin/python -m inkproof.training.starter
	.venv/bin/python -m benchmarks.portable .inkproof/benchmarks --archives $(ARCHIVES)

# The lock is given as constraints, so the CUDA libraries come only with a torch build that asks for them.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable '.[kubeflow,serve,mlflow-server,onnx,dev]'
	touch $@

$(SERVERS): tests/install_servers.py | $(INSTALLED)
	.venv/bin/python tests/install_servers.py $(CURDIR)/.venv/servers
	touch $@

# The schemas of the oldest Kubeflow that we support, which the tests parse our manifests with.
$(OLDEST): | $(INSTALLED)
	.venv/bin/pip install --quiet --no-deps --target $@ kfp-pipeline-spec==2.16.0 kfp-kubernetes==2.16.0 kubeflow-trainer-api==2.1.0

# Needs uv. Pins that still fit pyproject.toml are kept.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.14 --no-header --no-annotate --quiet -o constraints.txt
