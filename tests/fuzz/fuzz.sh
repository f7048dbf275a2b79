#!/bin/bash
# Usage: fuzz.sh FOLDER SECONDS [TARGET...]
# Runs FOLDER/fuzzer on each target in turn. What it learns stays in FOLDER/corpus for the next
# time, and an input that fails lands in FOLDER/found.
set -u
folder=$1 seconds=$2 inputs=tests/fuzz/inputs
shift 2
status=0
mkdir -p "$folder/found"
[ $# -gt 0 ] || set -- "$inputs"/*

for target in "${@##*/}"; do
    seeds=("$inputs/$target") length=1024
    case $target in
    machine-file) seeds+=(src/sim/machine/presets) ;;
    perf-stat) seeds+=(tests/counters/import/perf_stat) length=4096 ;;
    result) seeds+=(tests/profile/samples) length=16384 ;;
    esac
    mkdir -p "$folder/corpus/$target"
    log=$folder/$target.log
    TIMEFORMAT="$target: %0U s of CPU in user mode and %0S s in the kernel"
    if time FUZZ_TARGET=$target "$folder/fuzzer" -max_total_time="$seconds" -max_len=$length \
        -timeout=60 -entropic_scale_per_exec_time=1 -artifact_prefix="$folder/found/$target-" \
        "$folder/corpus/$target" "${seeds[@]}" >"$log" 2>&1; then
        echo "$target: nothing found: $(tail -n 1 "$log")"
    else
        grep -av '^#[0-9]' "$log" | tail -n 60
        echo "$target: FAILED. Fix it, and keep the input in $inputs/$target."
        status=1
    fi
done
exit $status
