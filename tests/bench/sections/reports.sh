#!/bin/bash
# What naming, saving and reading a large result cost, and what many heap blocks cost under --why.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

for name in python3 compile; do
    wanted "report-$name" || continue
    heading "Results"
    load_job "$name"
    for _ in $(rounds); do
        # With -q and no -o, nothing is named.
        timed bare "$cachecheck" sim -q --machine generic -- "${job[@]}"
        timed saved "${simulate[@]}" -- "${job[@]}"
        timed report "$cachecheck" report --by line result.json
    done
    target "$name: seconds to name and save $(du -h result.json | cut -f 1)" \
        "$(calculate "$(median saved wall) - $(median bare wall)")" '<' 1
    target "$name: seconds for a report" "$(median report wall)" '<' 1
    target "$name: megabytes for a report" "$(median report memory)" '<' 300
done

if wanted heap-blocks; then
    heading "Results"
    cc -O1 -g -o heap_blocks "$inputs/heap_blocks.c"
    for _ in $(rounds); do
        timed plain "${simulate[@]}" -- ./heap_blocks
        timed why "${simulate[@]}" --why -- ./heap_blocks
    done
    target "a million heap blocks: --why over a plain run" "$(ratio why plain wall)" '<=' 4
fi
