#!/bin/bash
# Start a real SLURM and a real S3 server on loopback, run deploy/ against them, and validate the
# Kubernetes manifest. Use it from an environment with capsweep[test]; arguments go to pytest.
#
# Installs what is missing: SLURM from Debian (as root), SeaweedFS from conda-forge (with
# micromamba), and Python packages into a cache folder and the active environment.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=${XDG_CACHE_HOME:-$HOME/.cache}/capsweep-integration
export PATH=$PATH:/usr/sbin:$tools/seaweedfs/bin

if ! command -v slurmctld >/dev/null; then
    apt-get update
    apt-get install -y --no-install-recommends slurmctld slurmd slurm-client munge
fi
command -v weed >/dev/null || micromamba create -y -p "$tools/seaweedfs" -c conda-forge seaweedfs
python -c 'import cryptography, dask_jobqueue, jsonschema, s3fs' 2>/dev/null ||
    python -m pip install -e '.[s3,slurm]' jsonschema
# Only their schema files are used.
[ -d "$tools/schemas" ] ||
    python -m pip install --no-deps --target "$tools/schemas" dask-kubernetes kubernetes-validate

python -m pytest -m slow -o "pythonpath=tests '$tools/schemas'" tests/integration "$@"
