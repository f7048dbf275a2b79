#!/bin/bash
# The published rows-and-columns measurement at full size.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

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
