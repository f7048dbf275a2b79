#!/bin/bash
# The shortest runs, and what a run ten times as long costs.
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
