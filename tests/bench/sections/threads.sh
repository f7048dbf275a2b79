#!/bin/bash
# What the same work costs when more threads share it.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

record=("$cachecheck" trace -q -o /dev/null)

if wanted many-writers; then
    heading "Two million stores to one table: 80 threads over 8"
    cc -O1 -g -pthread -o many_writers "$inputs/many_writers.c"
    for _ in $(rounds); do
        timed few "${simulate[@]}" -- ./many_writers 8
        timed many "${simulate[@]}" -- ./many_writers 80
        timed few-recorded "${record[@]}" -- ./many_writers 8
        timed many-recorded "${record[@]}" -- ./many_writers 80
    done
    target "times the wall time (8 threads: $(median few wall) s)" "$(ratio many few wall)" '<=' 1.5
    echo "  The tracer alone: $(median few-recorded wall) s and $(median many-recorded wall) s"
fi

if wanted same-code; then
    heading "Eight jobs in Python: eight threads over one"
    job=(env PYTHONHASHSEED=0 "$python" -S "$inputs/same_code.py")
    for _ in $(rounds); do
        timed one "${simulate[@]}" -- "${job[@]}" 1 8
        timed eight "${simulate[@]}" -- "${job[@]}" 8 8
    done
    target "times the wall time (one thread: $(median one wall) s)" "$(ratio eight one wall)" '<=' 1.5
fi
