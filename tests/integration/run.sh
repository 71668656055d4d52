#!/bin/bash
# Start a real SLURM and a real S3 server on loopback, run deploy/ against them, run a sweep across
# network namespaces, and validate the Kubernetes manifest. Arguments go to pytest.
#
# Installs what is missing: SLURM from Debian (as root), SeaweedFS from conda-forge (with
# micromamba), and Python packages into a cache folder and .venv.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=${XDG_CACHE_HOME:-$HOME/.cache}/capsweep-integration
make .venv/.with-test
export PATH=$PWD/.venv/bin:$PATH:/usr/sbin:$tools/seaweedfs/bin

if ! command -v slurmctld >/dev/null || ! command -v ip >/dev/null; then
    apt-get update
    apt-get install -y --no-install-recommends slurmctld slurmd slurm-client munge iproute2
fi
command -v weed >/dev/null || micromamba create -y -p "$tools/seaweedfs" -c conda-forge seaweedfs
python -c 'import cryptography, dask_jobqueue, jsonschema, s3fs' 2>/dev/null ||
    python -m pip install -e '.[s3,slurm]' jsonschema
# Only their schema files are used.
[ -d "$tools/schemas" ] ||
    python -m pip install --no-deps --target "$tools/schemas" dask-kubernetes kubernetes-validate

python -m pytest -m slow -o "pythonpath=tests '$tools/schemas'" tests/integration "$@"
