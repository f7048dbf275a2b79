#!/bin/sh
# Usage: boot.sh GUEST BUILD TEST...
# Runs the tests in two emulated AArch64 machines at once, with the kernel and libraries that
# fetch.sh has put in GUEST and the cross-build in BUILD. With STRICT set, a test that both skip fails.
set -eu
guest=$(realpath "$1")
build=$(realpath "$2")
shift 2
work=$(mktemp -d "$guest/run-XXXXXX")
trap 'rm -rf "$work"' EXIT

# The project's files keep their paths, which are compiled into the tests.
pack() {
    mkdir -p "$work/start$PWD" "$work/start$build"
    cp tests/guest/init.sh "$work/start/init"
    printf '%s\n' "$PWD" "$@" >"$work/start/job"
    archive() { cpio --quiet -o -H newc -R 0:0; }
    (cd "$guest/root" && find . -path ./usr/include -prune -o -path ./usr/share -prune -o \
        -name gconv -prune -o ! -name '*.a' -print | archive)
    (cd "$work/start" && find . | archive)
    find "$PWD/src" "$PWD/tests" "$PWD/workloads" "$PWD/scripts" "$PWD/docs" "$build" \
        -path "$build/objects" -prune -o -path "$build/lint" -prune -o \
        ! -name '*.a' ! -name '*_test' -print | archive
    printf '%s\n' "$@" | archive
}

# QEMU's PMU has the instructions event only under -icount. That also ties the machine's clock to
# its instructions, so that the host's load cannot upset a test.
boot() {
    timeout --foreground -k 5 "${GUEST_SECONDS:-1200}" qemu-system-aarch64 -M virt -m 1536 -cpu "$1" \
        -icount shift=0,sleep=off -nodefaults -nic none -display none -no-reboot \
        -serial "file:$guest/${1%%,*}.log" -kernel "$guest/kernel" -initrd "$work/initrd" \
        -append 'console=ttyAMA0 quiet panic=-1 mitigations=off cryptomgr.notests' </dev/null
}

pack "$@" >"$work/initrd"
rm -f "$guest"/*.log
echo "Booting the emulated machines; their consoles are $guest/*.log"
for cpu in ${GUEST_CPUS:-cortex-a72 max,pauth-impdef=on}; do
    boot "$cpu" &
done
wait

status=0
for log in "$guest"/*.log; do
    echo "==== In the machine with -cpu $(basename "$log" .log)"
    tr -d '\r' <"$log" | tee -a "$work/both"
    grep -aq '^guest: passed' "$log" || status=1
done
unrun=$(awk '/^\[       OK \]/ { ran[$4] = 1 } /^\[  SKIPPED \] [^ ]*$/ { skipped[$4] = 1 }
             END { for (test in skipped) if (!ran[test]) print "  " test }' "$work/both")
if [ -n "$unrun" ]; then
    printf 'Skipped in both machines:\n%s\n' "$unrun"
    [ -z "${STRICT:-}" ] || status=1
fi
exit "$status"
