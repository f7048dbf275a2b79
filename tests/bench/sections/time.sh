#!/bin/bash
# The estimate of --time against native CPU time: on the pairs in ../pairs/, and on the real programs.
#   PAIRS    tuning, held_out, real or a pair's name, separated by commas; all of them if empty
#   MACHINE  a file from `calibrate`, which runs first if there is none
# The held-out pairs judge the model, so work on it with PAIRS=tuning.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

wanted time || exit 0
sources=$(dirname "$0")/../pairs
native_runs=$((2 * RUNS))

# chosen PART NAME
chosen() {
    case ,${PAIRS:-}, in
    ,, | *,"$1",* | *,"$2",*) ;;
    *) return 1 ;;
    esac
}

# Sets the array `plain` to a simulation of this computer, the first time that one is needed.
describe_host() {
    [ -z "${plain:-}" ] || return 0
    local machine=${MACHINE:-$BUILD/calibrated.ini}
    if [ -z "${MACHINE:-}" ]; then
        timed calibrate "$cachecheck" calibrate -o "$machine"
        printf '\nCalibrated in %.0f s. To skip that: MACHINE=%s\n' "$(median calibrate wall)" "$machine"
    fi
    plain=("$cachecheck" sim -q --machine "$machine" -o result.json)
}

least_cpu() {
    readings "$1" cpu | sort -g | sed -n 1p
}

largest() {
    sort -g | tail -n 1
}

# factor A B: how many times the larger is the smaller.
factor() {
    calculate "($1) > ($2) ? ($1) / ($2) : ($2) / ($1)"
}

# estimate LABEL COMMAND...: sets `seconds`. The command has run natively under that label.
estimate() {
    local label=$1 nanoseconds
    shift
    timed estimate "${plain[@]}" --time -- "$@"
    cmp -s "$label.out" estimate.out || wrong "$* prints something else under --time"
    nanoseconds=$(counted time.ns)
    [ "${nanoseconds:-0}" -gt 0 ] || wrong "--time gave no time.ns for $*"
    seconds=$(calculate "$nanoseconds / 1e9")
}

# What benchmark tools make of Cachegrind's counts.
usual_formula() {
    local last_level
    last_level=$(counted l3.misses)
    calculate "$(counted instructions) + 10 * ($(counted l1i.misses) + $(counted l1d.misses)) + \
        100 * ${last_level:-$(counted l2.misses)}"
}

# judge FILE MEASURED PREDICTED: appends a speed-up's error, and 1 if its direction is wrong.
judge() {
    echo "$(factor "$2" "$3") $(calculate "$(factor "$2" 1) > 1.2 && ($2 - 1) * ($3 - 1) <= 0")" >>"$1"
}

# try_pair PART NAME
try_pair() {
    local program=$BUILD/tests/bench/pairs/$1/$2 side
    local -A native estimated formula
    forget
    for _ in $(seq "$native_runs"); do
        timed before "$program" before
        timed after "$program" after
    done
    cmp -s before.out after.out || wrong "the change in $2 changes its checksum"
    for side in before after; do
        estimate "$side" "$program" "$side"
        native[$side]=$(least_cpu "$side") estimated[$side]=$seconds formula[$side]=$(usual_formula)
        factor "${native[$side]}" "$seconds" >>"$1.absolute"
    done
    local measured predicted by_formula
    measured=$(calculate "${native[before]} / ${native[after]}")
    predicted=$(calculate "${estimated[before]} / ${estimated[after]}")
    by_formula=$(calculate "${formula[before]} / ${formula[after]}")
    judge "$1.model" "$measured" "$predicted"
    judge "$1.formula" "$measured" "$by_formula"
    printf '%-24s %6.3f %5.3f %6.3f %5.3f %8.2f %6.2f %5.2f %7.2f\n' "$2" \
        "${native[before]}" "${native[after]}" "${estimated[before]}" "${estimated[after]}" \
        "$measured" "$predicted" "$(factor "$measured" "$predicted")" "$(factor "$measured" "$by_formula")"
}

median_error() {
    cut -d ' ' -f 1 "$1" | middle
}

worst_error() {
    cut -d ' ' -f 1 "$1" | largest
}

wrong_directions() {
    awk '{ sum += $2 } END { print sum }' "$1"
}

# goal PART TEXT STATISTIC BOUND: for the model, with the usual formula's figure beside it.
goal() {
    target "$(printf '%s (formula: %.3g)' "$2" "$("$3" "$1.formula")")" "$("$3" "$1.model")" '<=' "$4"
}

# try_real NAME
try_real() {
    load_job "$1"
    forget
    for _ in $(seq "$native_runs"); do
        timed native "${job[@]}"
    done
    timed plain "${plain[@]}" -- "${job[@]}"
    estimate native "${job[@]}"
    local measured
    measured=$(least_cpu native)
    factor "$seconds" "$measured" >>real.absolute
    ratio estimate plain cpu >>real.costs
    printf '%-9s %8.3f %9.3f %9.2f %8.2f %7.2f %6.2f %6.2f\n' "$1" "$measured" "$seconds" \
        "$(calculate "$seconds / $measured")" "$(median plain cpu)" "$(median estimate cpu)" \
        "$(ratio estimate plain cpu)" "$(ratio estimate plain wall)"
}

for part in tuning held_out; do
    for source in "$sources/$part"/*.c*; do
        name=$(basename "${source%.*}")
        chosen "$part" "$name" || continue
        describe_host
        heading "Pairs, $part. CPU seconds; a measured time is the least of $native_runs runs.
                           measured    estimated  -- speed-up --- --- error ---
pair                     before after before after measured  model model formula"
        try_pair "$part" "$name"
    done
    [ -e "$part.model" ] || continue
    goal "$part" "error of the speed-up, median" median_error 1.3
    goal "$part" "the same, worst" worst_error 2.5
    goal "$part" "wrong directions beyond 20%" wrong_directions 0
    target "error of absolute time, median" "$(middle <"$part.absolute")" '<=' 1.3
done

for name in "${job_names[@]}"; do
    chosen real "$name" || continue
    describe_host
    heading "Real programs. CPU seconds; each simulation runs once.
                             estimated  - simulation - --time/plain
job       measured estimated /measured    plain  --time    CPU   wall"
    try_real "$name"
done
if [ -e real.absolute ]; then
    target "error of absolute time, median" "$(middle <real.absolute)" '<=' 1.3
    target "CPU time of --time over a plain run, median" "$(middle <real.costs)" '<=' 2
    target "the same, worst" "$(largest <real.costs)" '<=' 2
fi

[ -n "${plain:-}" ] || wrong "PAIRS=$PAIRS is not tuning, held_out, real, a pair or a job"
