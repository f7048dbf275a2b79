#!/bin/bash
# What the model's options cost.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

# cost SECTION BOUND OPTION...
cost() {
    wanted "$1" || return 0
    heading "${*:3}, over a plain run"
    for name in rows columns multiply sqlite3 xz; do
        forget
        load_job "$name"
        for _ in $(rounds); do
            timed plain "${simulate[@]}" -- "${job[@]}"
            timed other "${simulate[@]}" "${@:3}" -- "${job[@]}"
        done
        target "$name" "$(ratio other plain wall)" '<=' "$2"
    done
}

cost prefetch 1.5 --set l1d.prefetch=stream,l2.prefetch=stream
cost srrip 1.5 --set l2.policy=srrip,l3.policy=srrip
cost what-if 4 --what-if
cost why 2 --why
cost stacks 2 -g

if wanted stacks-memory; then
    heading "--why -g on the C compile, over a plain run"
    load_job compile
    timed plain "${simulate[@]}" -- "${job[@]}"
    timed other "${simulate[@]}" --why -g -- "${job[@]}"
    target "times the memory (plain: $(median plain memory) MB)" "$(ratio other plain memory)" '<=' 1.5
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
