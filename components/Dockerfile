# The one image of the pipeline's steps, the MLflow server and the verifying service. From the repository's root:
#   docker build -f components/Dockerfile --build-arg FLAVOUR=cpu .
ARG BASE=docker.io/library/python:3.14-slim-trixie
FROM ${BASE}

RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home inkproof \
    && python -m venv /opt/inkproof
ENV PATH=/opt/inkproof/bin:$PATH PYTHONUNBUFFERED=1 DVC_NO_ANALYTICS=1 MLFLOW_DISABLE_TELEMETRY=true

# cpu or cuda. PyPI's torch brings the CUDA libraries, so the base is the same, and a node needs only the driver.
ARG FLAVOUR=cpu
ARG CPU_TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt /opt/source/
RUN case "$FLAVOUR" in \
        cpu) pip install --no-cache-dir --constraint /opt/source/constraints.txt --no-deps --index-url "$CPU_TORCH_INDEX" torch ;; \
        cuda) pip install --no-cache-dir --constraint /opt/source/constraints.txt torch ;; \
        *) echo "FLAVOUR must be cpu or cuda" >&2; exit 1 ;; \
    esac

COPY pyproject.toml README.md /opt/source/
COPY src /opt/source/src
RUN pip install --no-cache-dir --constraint /opt/source/constraints.txt '/opt/source[kubeflow,serve,mlflow-server]'

# inknet's default backbone, so that no pod needs the hub. Empty leaves it out.
ARG WITH_BACKBONE=yes
ENV HF_HUB_CACHE=/opt/backbones HF_HUB_DISABLE_TELEMETRY=1
RUN install -d -o inkproof /opt/backbones && if [ -n "$WITH_BACKBONE" ]; then runuser -u inkproof -- python -c \
    'from inkproof.models.pretrained import BACKBONE, download; download(BACKBONE)'; fi \
    && chmod -R a+rX /opt/backbones

# A cluster may run it under any user id, and with nothing writable but /tmp. DVC fails for a user without a name.
ENV USER=inkproof HOME=/tmp DVC_SITE_CACHE_DIR=/tmp/dvc
# The image has no C compiler, which PyTorch's Triton kernels would need.
ENV TORCH_DISABLE_NATIVE_JIT=1
USER 10001:10001
WORKDIR /tmp
CMD ["inkproof", "--help"]
