#!/bin/bash
# The shortest runs, the longest, and what a run ten times as long costs.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

# start_up NAME COMMAND...
start_up() {
    local name=$1
    shift
    forget
    for _ in $(rounds); do
        timed ours "${simulate[@]}" -- "$@"
        timed theirs "${cachegrind[@]}" "$@"
    done
    target "$name: $(median ours wall) s, over Cachegrind's" "$(ratio ours theirs wall)" '<=' 1
}

if wanted start-up; then
    heading "Start-up"
    start_up true "$(type -P true)"
    start_up "python3 -c pass" "$python" -c pass
fi

if wanted length; then
    heading "A run ten times as long"
    for _ in $(rounds); do
        timed short "${simulate[@]}" -- "$workloads/rows_columns" columns 1000 30
        timed long "${simulate[@]}" -- "$workloads/rows_columns" columns 1000 300
    done
    target "times the wall time" "$(ratio long short wall)" '<=' 11
    target "times the memory" "$(ratio long short memory)" '<=' 1.05
fi

# One run of each, since they are long.
if wanted full-size; then
    heading "The published sum at full size: 3.5 billion instructions"
    for order in rows columns; do
        forget
        timed native "$workloads/published_sum" "$order"
        timed ours "${simulate[@]}" -- "$workloads/published_sum" "$order"
        timed theirs "${cachegrind[@]}" "$workloads/published_sum" "$order"
        target "by $order: $(median ours wall) s, times Cachegrind's speed" \
            "$(ratio theirs ours wall)" '>' 1
        target "by $order: megabytes beyond the program's own" \
            "$(calculate "$(median ours memory) - $(median native memory)")" '<' 100
    done
fi
