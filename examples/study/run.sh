#!/bin/sh
# The exact sweeps of docs/study.md, into stores in the working directory. Run it again to resume.
set -eu

for kind in gaussian binary; do
    # α_N, and P_B on the same samples for the gap. Beyond the search there is P_B alone.
    committee="capsweep run --patterns $kind --store committee-$kind.zarr"
    $committee --measure refined -N 9:69:6 --target-error 0.0003
    $committee --measure refined -N 75,81,87 --target-error 0.0005,0.001,0.001
    $committee --measure p_bethe -N 9:87:6 -Q 10000
    $committee --measure p_bethe -N 105,147,207,297 -Q 9000,12000,16500,23000

    # The control, whose capacity is known.
    perceptron="capsweep run --network perceptron --patterns $kind --store perceptron-$kind.zarr"
    $perceptron --measure refined -N 9:29:4 --target-error 0.0003
    $perceptron --measure refined -N 33:49:4 --target-error 0.0005,0.0005,0.0007,0.0007,0.001
    $perceptron --measure p_bethe -N 9:49:4 -Q 10000
    $perceptron --measure p_bethe -N 73,105,147,207,297 -Q 4000
done

# The other predictions of the replica theory.
capsweep run --patterns gaussian --store solution-space.zarr --seed 1 \
    --measure solutions,overlap,k_opt -N 21:57:12 --alpha 0.76,0.88,1 -Q 5000,2000,1000,600
