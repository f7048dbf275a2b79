#!/bin/bash
# What `run` costs beside `sim`, and the published rows-and-columns measurement at full size.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

for name in multiply sqlite3 sort; do
    wanted "run-$name" || continue
    heading "run beside sim
job       native s   sim s   run s  run / sim  native runs"
    load_job "$name"
    for _ in $(rounds); do
        timed native "${job[@]}"
        timed sim "$cachecheck" sim -q -o result.json -- "${job[@]}"
        timed run "$cachecheck" run -q -o result.json -- "${job[@]}"
    done
    printf '%-9s %8.2f %7.2f %7.2f %10.2f %12d\n' "$name" "$(median native wall)" \
        "$(median sim wall)" "$(median run wall)" "$(ratio run sim wall)" "$(counted executions)"
done

# published ORDER MISSES PERCENT
published() {
    timed "$1" "$cachecheck" sim -q --machine zen3 -o result.json -- "$workloads/published_sum" "$1"
    local misses
    misses=$(counted l1d.misses)
    target "by $1, $misses against $2" "$(calculate "100 * sqrt(($misses / $2 - 1) ^ 2)")" '<=' "$3"
}

if wanted published; then
    heading "L1 misses beside the published hardware counts, percent apart"
    published rows 13219995 5
    published columns 120227697 2
fi
