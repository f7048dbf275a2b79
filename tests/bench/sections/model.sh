#!/bin/bash
# What the model's options cost.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

if wanted why; then
    heading "--why, over a plain run"
    for name in rows columns multiply sqlite3 xz; do
        forget
        load_job "$name"
        for _ in $(rounds); do
            timed plain "${simulate[@]}" -- "${job[@]}"
            timed why "${simulate[@]}" --why -- "${job[@]}"
        done
        target "$name" "$(ratio why plain wall)" '<=' 4
    done
fi

# The array is twice the cache, so every read misses and evicts.
if wanted associative; then
    heading "A fully associative L1: 8 million misses"
    full=("${simulate[@]}" --set 'l1d.ways=full,l2.size=0,l3.size=0,dtlb.entries=0,stlb.entries=0')
    for _ in $(rounds); do
        timed small "${full[@]}" --set l1d.size=32K -- "$workloads/working_set" 65536 64 8192
        timed large "${full[@]}" --set l1d.size=2M -- "$workloads/working_set" 4194304 64 128
    done
    target "time for 64 times the size (32K: $(median small cpu) s)" "$(ratio large small cpu)" '<=' 4
fi
