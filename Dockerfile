FROM python:3.11-slim-bookworm

# For a GPU, build with TORCH_INDEX=https://pypi.org/simple.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 ccrep \
    && install --directory --owner ccrep --mode 700 /data

WORKDIR /src
COPY constraints.txt .
RUN pip install --no-cache-dir --constraint constraints.txt --extra-index-url "$TORCH_INDEX" torch
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt ".[github]"

USER 1000
WORKDIR /data
ENV CCREP_GITHUB_DATA_DIR=/data/github CCREP_CACHE_DIR=/data/cache HF_HOME=/data/models
VOLUME /data
EXPOSE 8080
CMD ["ccrep-github", "serve", "--host", "0.0.0.0"]
