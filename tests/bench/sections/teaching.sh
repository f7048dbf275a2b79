#!/bin/bash
# A sweep beside the Cachegrind runs that it replaces, and how long each lesson takes.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

if wanted sweep; then
    heading "A sweep of 16 L1 sizes, 1K to 32M"
    job=("$workloads/matrix_multiply" ijk 300)
    for _ in $(rounds); do
        timed ours "$cachecheck" sweep -q --machine generic --vary l1d.size=1K..32M --csv sweep.csv \
            -- "${job[@]}"
        # shellcheck disable=SC2016 # The inner shell expands them.
        timed theirs bash -ec 'for power in {10..25}; do
            "${@/#--D1=*/--D1=$((1 << power)),8,64}"; done' - "${cachegrind[@]}" "${job[@]}"
    done
    target "$(median ours wall) s; times as fast as 16 Cachegrind runs" "$(ratio theirs ours wall)" '>=' 6
fi

if wanted lessons; then
    heading "Lessons, in seconds"
    for name in $("$cachecheck" lesson | awk '/^$/ { exit } { print $1 }'); do
        timed "$name" "$cachecheck" lesson "$name" --plot "$name.png"
        target "$name" "$(median "$name" wall)" '<=' 20
    done
fi
