#!/bin/sh
# The upper bounds of docs/study.md, into stores in the working directory. Run it again to resume.
set -eu

bound() {
    store=$1
    shift
    capsweep run --measure first_moment --store "$store.zarr" "$@"
}

for kind in gaussian binary; do
    bound committee-$kind-bound --patterns $kind -N 9:87:6 -Q 100
    bound committee-$kind-bound --patterns $kind -N 153,303,603 -Q 80,40,16
    bound perceptron-$kind-bound --patterns $kind --network perceptron -N 9:49:4 -Q 200
    bound perceptron-$kind-bound --patterns $kind --network perceptron -N 101,151,301 -Q 100,60,30
done
bound perceptron-gaussian-bound --patterns gaussian --network perceptron -N 601 -Q 16
bound five-gaussian-bound --patterns gaussian --network committee:5 \
    -N 25,45,85,155,305,605 -Q 100,100,100,60,24,16
bound committee-gaussian-bound --patterns gaussian -N 903 -Q 16

# Does the bound move if the populations are four times as large?
larger="--patterns gaussian --walker-factor 4 --seed 1 -Q 16"
bound committee-larger $larger -N 303
bound perceptron-larger $larger --network perceptron -N 301
