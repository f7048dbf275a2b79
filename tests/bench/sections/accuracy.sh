#!/bin/bash
# How long `accuracy` takes, and how near the kernel's timer comes to the true shares.
# shellcheck source=tests/bench/library.sh
. "$(dirname "$0")/../library.sh"

# largest_error HZ: in points, from accuracy.csv.
largest_error() {
    awk -F, -v rate="$1" '$6 == rate { gap = 100 * ($3 - $2); if (gap < 0) gap = -gap
        if (gap > most) most = gap } END { print most + 0 }' accuracy.csv
}

if wanted accuracy; then
    heading "Sampling against known answers"
    if ! "$cachecheck" accuracy -q --only functions -F 999 -r 1 --seconds 0.01 2>refusal; then
        echo "  skipped: $(cat refusal)"
        exit 0
    fi
    worst=0
    for _ in $(rounds); do
        timed accuracy "$cachecheck" accuracy --csv accuracy.csv --plot accuracy.png
        error=$(largest_error 999)
        worst=$(calculate "$error > $worst ? $error : $worst")
    done
    target "accuracy, in seconds" "$(median accuracy wall)" '<=' 40
    target "largest error at 999 Hz in any run, in points" "$worst" '<' 1
    echo "  The last run:"
    grep -A 4 ' achieved  *samples' accuracy.out | sed 's/^/  /'
    grep -E '^The machine is busy|  (misleads|right|inconclusive|unavailable)$' accuracy.out
fi
