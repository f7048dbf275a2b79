#!/bin/bash
# A sweep beside the Cachegrind runs that it replaces, and how long each lesson takes.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

# compare_sweep TITLE GEOMETRY...: of `job`. Each is SIZE,WAYS as Cachegrind gets it. The sweep has 8 ways.
compare_sweep() {
    local title=$1 sizes
    shift
    sizes=$(printf '%s\n' "${@%,*}" | paste -sd,)
    forget
    for _ in $(rounds); do
        timed ours "$cachecheck" sweep -q --machine generic --vary "l1d.size=$sizes" \
            --csv sweep.csv -- "${job[@]}"
        # shellcheck disable=SC2016 # The inner shell expands them.
        timed theirs bash -ec 'all=$1; shift; for d1 in $all; do "${@/#--D1=*/--D1=$d1,64}"; done' \
            - "$*" "${cachegrind[@]}" "${job[@]}"
    done
    target "$title: $(median ours wall) s" "$(ratio theirs ours wall)" '>=' 6
}

# Cachegrind needs a power of two of sets, so it reaches the sizes in between by its ways.
if wanted sweep; then
    heading "A sweep of 16 L1 sizes, in times as fast as 16 Cachegrind runs"
    stepped=() doubled=()
    for i in {1..16}; do
        stepped+=("$((i << 12)),$i")
        doubled+=("$((512 << i)),8")
    done
    job=("$workloads/published_sum" rows 4000)
    compare_sweep "rows, 1K to 32M doubling" "${doubled[@]}"
    job=("$workloads/published_sum" columns 3000)
    compare_sweep "columns, 4K to 64K in steps" "${stepped[@]}"
    make_words 10000 && job=(xz -6 -T1 -c words.txt)
    compare_sweep "xz, 1K to 32M doubling" "${doubled[@]}"
    job=("$workloads/matrix_multiply" ijk 300)
    compare_sweep "multiply, 1K to 32M doubling" "${doubled[@]}"
    compare_sweep "multiply, 4K to 64K in steps" "${stepped[@]}"
fi

if wanted lessons; then
    heading "Lessons, in seconds"
    for name in $("$cachecheck" lesson | awk '/^$/ { exit } { print $1 }'); do
        timed "$name" "$cachecheck" lesson "$name" --plot "$name.png"
        target "$name" "$(median "$name" wall)" '<=' 20
    done
fi
