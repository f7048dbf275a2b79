#!/bin/sh
# Usage: run-tests.sh TEST...
# Runs every cmocka program, even after a failure, and adds up their results.
set -u
log=$(mktemp)
trap 'rm -f "$log"' EXIT

for test in "$@"; do
    echo "== $test"
    timeout -k 5 900 "$test" 2>&1 </dev/null || echo "BROKEN: $test ended with status $?"
done | tee "$log" | grep --line-buffered -av '^\[ RUN      \]'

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
