#!/bin/bash
# One sweep as independent parts, for clusters that allow no long-lived scheduler.
#
#   sbatch --array=1-32 job_array.sh 32 sweep.toml
#   capsweep merge parts/*.zarr --store results.zarr
#
# To go on with parts that ran out of time, submit them again: --array=7,19 with the same 32.
#
#SBATCH --job-name=capsweep
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=4:00:00
# On SIGTERM a run stores what it has finished and exits with status 3.
#SBATCH --signal=B:TERM@120
set -euo pipefail

part=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-PARTS}
# Not SLURM's count of tasks, which changes when only some parts are submitted again.
parts=${1:?give the number of parts, then the arguments of capsweep run}
shift

mkdir -p parts
exec capsweep run "$@" --part "$part/$parts" --store "parts/$part.zarr" \
    --scheduler threads --workers "$SLURM_CPUS_PER_TASK"
