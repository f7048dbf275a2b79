#!/bin/sh
# Usage: boot.sh GUEST BUILD CPU:TEST[:NAME]...
# Boots an emulated AArch64 machine for each CPU, and runs its tests there. GUEST holds what fetch.sh
# has unpacked, and BUILD the cross-build. NAME is a pattern for the tests of that program.
#   JOBS=1           one machine at a time, not all at once
#   KERNEL=FILE      another kernel than GUEST's
#   STRICT=yes       a test that is only ever skipped is a failure
#   GUEST_SECONDS=N  how long a machine may run
#   SIM_TRIALS=N     is passed on to the tests
set -eu
guest=$(realpath "$1")
build=$(realpath "$2")
shift 2
work=$(mktemp -d "$guest/run-XXXXXX")
trap 'rm -rf "$work"' EXIT

# The project's files keep their paths, which are compiled into the tests.
pack() {
    mkdir -p "$work/start$PWD" "$work/start$build"
    # In place of the folder of tests/trace/fetch-servers.sh.
    if [ -e "$guest/root/usr/sbin/nginx" ]; then ln -s / "$work/start$build/servers"; fi
    cp tests/guest/init.sh "$work/start/init"
    printf '%s\n' "$PWD" "$@" >"$work/start/job"
    archive() { cpio --quiet -o -H newc -R 0:0; }
    # Headers and archives are of use only to a compiler.
    unused='^./usr/share/(doc|info|locale|man)/|/lto1$|lto-dump|/lib[a-z]*san\.'
    [ -e "$guest/root/usr/bin/gcc" ] || unused='^./usr/(include|share)/|\.a$'
    (cd "$guest/root" && find . | grep -Ev "$unused" | archive)
    (cd "$work/start" && find . | archive)
    find "$PWD/src" "$PWD/tests" "$PWD/workloads" "$PWD/scripts" "$PWD/docs" "$PWD/make" \
        "$PWD/packaging" "$PWD/Makefile" "$PWD/README.md" "$build" \
        -path "$build/objects" -prune -o -path "$build/lint" -prune -o \
        ! -name '*.a' ! -name '*_test' -print | archive
    printf '%s\n' "$@" | cut -d: -f2 | sort -u | archive
}

# QEMU's PMU has the instructions event only under -icount. That also ties the machine's clock to
# its instructions, so that the host's load cannot upset a test.
boot() {
    model=$1
    # A quicker way to sign pointers, and Armv8.6's timer, which is fine enough to time loads.
    if [ "$1" = max ]; then model=max,pauth-impdef=on,cntfrq=1000000000; fi
    timeout --foreground -k 5 "${GUEST_SECONDS:-1800}" qemu-system-aarch64 -M virt -cpu "$model" \
        -icount shift=0,sleep=off -m 3072 -nodefaults -nic none -display none -no-reboot \
        -serial "file:$guest/$1.log" -kernel "${KERNEL:-$guest/kernel}" -initrd "$work/initrd" \
        -append "console=ttyAMA0 quiet panic=-1 mitigations=off cryptomgr.notests CPU=$1
                 ${SIM_TRIALS:+SIM_TRIALS=$SIM_TRIALS}" </dev/null
}

pack "$@" >"$work/initrd"
rm -f "$guest"/*.log
echo "Booting the emulated machines; their consoles are $guest/*.log"
for cpu in $(printf '%s\n' "$@" | cut -d: -f1 | sort -u); do
    boot "$cpu" &
    [ "${JOBS:-}" != 1 ] || wait
done
wait

status=0
for log in "$guest"/*.log; do
    echo "==== In the machine with -cpu $(basename "$log" .log)"
    tr -d '\r' <"$log" | tee -a "$work/all"
    grep -aq '^guest: passed' "$log" || status=1
done
unrun=$(awk '/^\[       OK \]/ { ran[$4] = 1 } /^\[  SKIPPED \] [^ ]*$/ { skipped[$4] = 1 }
             END { for (test in skipped) if (!ran[test]) print "  " test }' "$work/all")
if [ -n "$unrun" ]; then
    printf 'Skipped in every machine:\n%s\n' "$unrun"
    [ -z "${STRICT:-}" ] || status=1
fi
exit "$status"
