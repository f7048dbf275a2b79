#!/bin/bash
# Runs each file in sections/, in a scratch folder. `make bench` sets these:
#   BUILD  the build folder
#   ONLY   the sections or jobs to run, separated by commas; all of them if empty
#   RUNS   how many runs each median is taken from
# A wrong result fails the benchmark. A missed speed target is only marked, since it depends on the
# machine and on what else runs there.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export BUILD=${BUILD:-$here/../../build} ONLY=${ONLY:-} RUNS=${RUNS:-3} LC_ALL=C
export WORK=$BUILD/bench
rm -rf "$WORK"
mkdir -p "$WORK"
cd "$WORK"

echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores, $(valgrind --version)"
echo "Medians of $RUNS interleaved runs."
status=0
for section in "$here"/sections/*.sh; do
    SECTION=$(basename "$section" .sh) bash -euo pipefail "$section" || status=1
done
if ! [ -e ran ]; then
    echo "Nothing is called '$ONLY'. There are: $(sort -u offered | paste -sd ' ')" >&2
    exit 2
fi
exit "$status"
