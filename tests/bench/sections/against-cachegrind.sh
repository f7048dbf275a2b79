#!/bin/bash
# Each job natively, under cachecheck and under Cachegrind, on two cores and on one.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

check_results() {
    cmp -s native.out ours.out || wrong "$1 prints something else under cachecheck"
    [ $(($(counted stepped) * 10000)) -lt "$(counted instructions)" ] ||
        wrong "$1 was single-stepped for $(counted stepped) of $(counted instructions) instructions"
}

# race NAME CORES
race() {
    local pin=(taskset -c "$(cores "$2")")
    forget
    for _ in $(rounds); do
        timed native "${pin[@]}" "${job[@]}"
        timed ours "${pin[@]}" "${simulate[@]}" -- "${job[@]}"
        timed theirs "${pin[@]}" "${cachegrind[@]}" "${job[@]}"
        check_results "$1"
    done
    printf '%-9s %5d %7.2f %7.2f %10.2f %7.1f %6.2f %6.2f %6.2f %7d\n' "$1" "$2" \
        "$(median native wall)" "$(median ours wall)" "$(median theirs wall)" \
        "$(ratio ours native wall)" "$(ratio theirs ours wall)" "$(ratio theirs ours cpu)" \
        "$(ratio theirs ours memory)" "$(counted stepped)"
    ratio theirs ours wall >>"speeds.$2"
    ratio theirs ours memory >>memories
}

for name in "${job_names[@]}"; do
    wanted "$name" || continue
    heading "                -------- seconds --------- ours /  Cachegrind / ours
job       cores  native    ours Cachegrind  native   wall    CPU memory stepped"
    load_job "$name"
    race "$name" 2
    race "$name" 1
done

if [ -e speeds.2 ]; then
    target "times Cachegrind's speed, geometric mean" \
        "$(awk '{ sum += log($1) } END { print exp(sum / NR) }' speeds.2)" '>=' 5
    target "the same, slowest job" "$(sort -g speeds.2 | head -n 1)" '>=' 3
    target "the same, slowest job on one core" "$(sort -g speeds.1 | head -n 1)" '>=' 2
    target "Cachegrind's peak memory over ours, least" "$(sort -g memories | head -n 1)" '>=' 1
fi
