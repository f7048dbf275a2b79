#!/bin/sh
# The emulated machine's first process. /job holds the project's folder, and then CPU:TEST lines.
export PATH=/usr/bin:/usr/sbin:/busybox HOME=/tmp EMULATED_PMU=yes
busybox mkdir -p /busybox /proc /sys /dev /tmp
/bin/busybox --install -s /busybox
chmod 1777 /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
echo 2 >/proc/sys/kernel/perf_event_paranoid
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr

cd "$(head -n 1 /job)" &&
    sed -n "s/^${CPU:?}://p" /job | xargs scripts/run-tests.sh &&
    echo "guest: passed"
poweroff -f
