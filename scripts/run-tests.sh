#!/bin/sh
# Usage: [JOBS=N] run-tests.sh TEST... [--alone TEST...]
# Runs every cmocka program, even after a failure, and adds up their results. They start in the
# order given, JOBS at a time, and those after --alone one at a time. Each one's output is printed
# in one piece when it ends. Those after --alone measure the host, where another guest can disturb
# them, so one that fails has up to three tries, and its failures are shown.
set -u

# The script calls itself for each program, as "run-tests.sh --one FOLDER TEST".
if [ "${1:-}" = --one ]; then
    output=$(mktemp "$2/output-XXXXXX") || exit
    start=$(date +%s)
    tries=${TRIES:-1}
    until timeout -k 5 900 "$3" >"$output" 2>&1 </dev/null; do
        status=$?
        tries=$((tries - 1))
        if [ "$tries" -eq 0 ] || [ "$status" -ge 124 ]; then
            echo "BROKEN: $3 ended with status $status" >>"$output"
            break
        fi
        echo "== $3 failed, and measures again"
        grep -av '^\[ \(RUN     \|      OK\) \]' "$output" | sed 's/^/> /'
    done
    seconds=$(($(date +%s) - start))
    exec 9>"$2/lock"
    [ "${JOBS:-1}" = 1 ] || flock 9
    echo "== $3 ($seconds s)"
    grep -av '^\[ RUN      \]' "$output"
    exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
touch "$work/together" "$work/alone"
list=$work/together
for test in "$@"; do
    if [ "$test" = --alone ]; then list=$work/alone; else echo "$test" >>"$list"; fi
done

# Unlike "&", xargs does not make its children ignore SIGINT. BusyBox's may lack -P.
run_list() {
    list=$1
    shift
    xargs -r -n 1 "$@" "$0" --one "$work" <"$list" ||
        echo "BROKEN: not every test was started" >>"$work/output-xargs"
}
if [ "${JOBS:-1}" = 1 ]; then run_list "$work/together"; else run_list "$work/together" -P "$JOBS"; fi
export TRIES=3
run_list "$work/alone"

log=$work/log
cat "$work"/output-* >"$log"
passed=$(grep -ac '^\[       OK \]' "$log")
skipped=$(sed -n 's/^\[  SKIPPED \] \([^ ]*: \)\{0,1\}\([0-9]*\) test(s).*/\2/p' "$log" |
    awk '{ n += $1 } END { print n + 0 }')
failed=$(($(grep -ac '^\[ RUN      \]' "$log") - passed - skipped))
broken=$(grep -a '^BROKEN: ' "$log")
if [ -n "$broken" ]; then
    echo "$broken"
    [ "$failed" -gt 0 ] || failed=1
fi
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
