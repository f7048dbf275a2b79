# shellcheck shell=bash disable=SC2034 # The sections use these variables.
# What the sections share. Each starts with:
#     # shellcheck source=tests/bench/library.sh
#     . "$(dirname "$0")/../library.sh"

cachecheck=$BUILD/cachecheck
workloads=$BUILD/workloads
# The generic machine's first and last levels. cachecheck also simulates its L2 and three TLBs.
cachegrind=(valgrind -q --tool=cachegrind --cache-sim=yes --trace-children=yes
    '--I1=32768,8,64' '--D1=32768,8,64' '--LL=33554432,16,64' --cachegrind-out-file=cachegrind.out)
simulate=("$cachecheck" sim -q --machine generic -o result.json)

# wanted JOB: whether to run it. It also forgets the last job's times.
wanted() {
    printf '%s\n' "$SECTION" "$1" >>offered
    case ,$ONLY, in
    ,, | *,"$1",* | *,"$SECTION",*) touch ran && forget ;;
    *) return 1 ;;
    esac
}

forget() {
    rm -f ./*.times
}

# heading TEXT: printed once, however often it is called.
heading() {
    [ "${last_heading:-}" = "$1" ] || printf '\n%s\n' "$1"
    last_heading=$1
}

# timed LABEL COMMAND...: one run. Its output goes to LABEL.out. Interleave the labels in a loop
# over $(rounds), so that a change in the machine's speed reaches all of them.
timed() {
    local label=$1
    shift
    "$BUILD/tests/bench/stopwatch" "$label.times" "$@" >"$label.out" 2>"$label.err" </dev/null ||
        wrong "$* failed: $(tail -n 3 "$label.err")"
}

rounds() {
    seq "$RUNS"
}

# readings LABEL wall|cpu|memory: one for each run, in seconds or megabytes.
readings() {
    awk -v kind="$2" '{ print kind == "wall" ? $1 : kind == "cpu" ? $2 : $3 }' "$1.times"
}

# middle: the median of the numbers on standard input.
middle() {
    sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# median LABEL wall|cpu|memory
median() {
    readings "$1" "$2" | middle
}

# calculate EXPRESSION
calculate() {
    awk "BEGIN { print ($1) }"
}

# ratio LABEL LABEL wall|cpu|memory
ratio() {
    calculate "$(median "$1" "$3") / ($(median "$2" "$3") + 1e-9)"
}

# target TEXT VALUE OPERATOR BOUND: prints a figure beside its target.
target() {
    local verdict=MISSED
    [ "$(calculate "$2 $3 $4")" = 0 ] || verdict=met
    printf '  %-50s %9.2f  %-8s %s\n' "$1" "$2" "$3 $4" "$verdict"
}

# wrong TEXT: ends the section, and fails the benchmark.
wrong() {
    echo "WRONG: $1" >&2
    exit 1
}

# counted KEY: the first number under that key in result.json, such as a total.
counted() {
    sed -n "/^ *\"$1\": [0-9]/{s/[^:]*: \([0-9]*\).*/\1/p;q}" result.json
}

# cores N: the first N CPUs that we may use, for taskset.
cores() {
    python3 -c "import os; print(*sorted(os.sched_getaffinity(0))[:$1], sep=',')"
}

job_names=(rows columns multiply sqlite3 xz sort python3 compile)

# load_job NAME: sets the array `job` to a command, and makes its input.
load_job() {
    case $1 in
    rows) job=("$workloads/published_sum" rows 5000) ;;
    columns) job=("$workloads/published_sum" columns 5000) ;;
    multiply) job=("$workloads/matrix_multiply" ijk 512) ;;
    sqlite3) job=(sqlite3 :memory: ".read $inputs/queries.sql") ;;
    xz) make_words 60000 && job=(xz -6 -T1 -c words.txt) ;;
    sort) make_words 400000 && job=(sort --parallel=1 -S 200M words.txt) ;;
    python3) job=(env PYTHONHASHSEED=0 "$python" "$inputs/dictionary.py") ;;
    compile) job=(cc -O2 -S -o - -D_GNU_SOURCE "-I$inputs/../../../src" "$inputs/../stopwatch.c") ;;
    *) wrong "there is no job '$1'" ;;
    esac
}

inputs=$(dirname "${BASH_SOURCE[0]}")/inputs
# The interpreter itself, where python3 on PATH is a wrapper.
python=$(python3 -c 'import sys; print(sys.executable)')

make_words() {
    awk -v lines="$1" 'BEGIN { x = 1; for (i = 0; i < lines; i++) {
        x = x * 16807 % 2147483647; printf "%x item%d group%d\n", x, x % 5003, x % 97 } }' >words.txt
}
