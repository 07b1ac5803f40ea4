#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process.
export PATH=/usr/bin:/bin HOME=/tmp

# Sandboxes call pivot_root, which the kernel's first file system does not allow.
if [ ! -e /moved ]; then
    /bin/busybox --install -s /bin
    mkdir /moved
    mount -t tmpfs -o mode=755 root /moved
    for entry in /*; do
        [ "$entry" = /moved ] || cp -a "$entry" /moved
    done
    mkdir /moved/moved
    exec switch_root /moved /init
fi

mkdir -p /proc /sys /dev /tmp /etc /sbin /mnt
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t tmpfs -o size=90% tmp /tmp
ln -s /proc/self/fd /dev/fd
ln -s /proc/self/fd/0 /dev/stdin
ln -s /proc/self/fd/1 /dev/stdout
ln -s /proc/self/fd/2 /dev/stderr
ln -s /bin/busybox /sbin/modprobe
printf 'root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' >/etc/passwd
ip link set lo up
depmod
modprobe -a loop overlay

set --
while IFS= read -r word; do
    set -- "$@" "$word"
done </arguments

cd /tmp && provtrace -v doctor &&
    PROVTRACE_TEST_SEEDS=0..60 PROVTRACE_TEST_BINARY=/usr/bin/provtrace capture --color never "$@"
echo "guest status: $?"
poweroff -f
