#!/bin/bash
# How fast traces are read, and how much room the native format takes.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

references() {
    calculate "$(counted instructions) + $(counted loads) + $(counted stores)"
}

if wanted text; then
    heading "Text traces of a sum by rows"
    for format in lackey din xdin; do
        forget
        timed record "$cachecheck" trace --format "$format" -o short -- "$workloads/rows_columns" rows 500
        timed record "$cachecheck" trace --format "$format" -o long -- "$workloads/rows_columns" rows 500 14
        for _ in $(rounds); do
            # On two cores, only the long one has enough misses to fill the 4M queue between threads.
            timed short taskset -c "$(cores 1)" "${simulate[@]}" --trace short
            timed pinned taskset -c "$(cores 1)" "${simulate[@]}" --trace long
            timed long "${simulate[@]}" --trace long
        done
        target "$format: million references a second" \
            "$(calculate "$(references) / $(median long cpu) / 1e6")" '>=' 30
        target "$format: memory on one core, over a short trace's" "$(ratio pinned short memory)" '<=' 1.05
    done
    rm short long
fi

if wanted forms; then
    heading "Text traces with no fetches: 4 million accesses in rows"
    while IFS='|' read -r name header line; do
        forget
        awk -v header="$header" "BEGIN {
            print header
            for (n = 0; n < 4e6; n++) { a = 2^30 + n % 250000 * 8; l = n % 4 ? \"R\" : \"W\"; printf $line }
        }" >form
        for _ in $(rounds); do
            timed form "${simulate[@]}" --trace form
        done
        target "$name: million references a second" \
            "$(calculate "$(references) / $(median form cpu) / 1e6")" '>=' 20
    done <<'FORMS'
addresses||"%d\n", a
unsized||"%s %x\n", l, a
address-first||"0x%x %s\n", a, l
ramulator-cpu||"%d %d\n", n % 13, a
table|n;op;address|"%d;%s;0x%x\n", n, l, a
pinatrace||"0x40100%x: %s 0x%x\n", n % 4 * 3, l, a
cores||"P%d %s 0x%x\n", n % 4, l, a + n % 4 * 2^24
drcachesim||"%12d%12d:%12d read         8 byte(s) @ 0x%016x by PC 0x%016x\n", n, n, 905, a, 2^22
FORMS
    rm form
fi

if wanted native; then
    heading "Native traces, in bytes an access"
    for name in rows columns multiply; do
        load_job "$name"
        timed record "$cachecheck" trace -o native.trace -- "${job[@]}"
        timed replay "${simulate[@]}" --trace native.trace
        target "$name" \
            "$(calculate "$(wc -c <native.trace) / ($(counted loads) + $(counted stores))")" '<=' 2
    done
fi

if wanted curve; then
    heading "The miss-ratio curve: 20 million scattered reads"
    curve=("$cachecheck" sweep -q --machine generic --curve -- "$workloads/working_set")
    for _ in $(rounds); do
        timed small "${curve[@]}" 65536 64 20480
        timed large "${curve[@]}" 4194304 64 320
    done
    target "time for 64 times the lines (1K: $(median small cpu) s)" "$(ratio large small cpu)" '<=' 4
fi
