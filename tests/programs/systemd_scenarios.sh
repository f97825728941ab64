#!/bin/sh
# Runs inside a guest only, as a service of systemd, once for each of two boots.
# tests/system/test_systemd_guest.py judges what it leaves in /out.
# shellcheck shell=dash disable=SC2317
[ -d /.guest ] || exit 2
set -ex
PATH=/opt/corewalk/bin:$PATH
as_user="/usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups"

settle() {
    while pidof corewalk-collector systemd-coredump >/dev/null; do
        usleep 50000
    done
}

kernel_values() {
    cat /proc/sys/kernel/core_pattern /proc/sys/kernel/core_pipe_limit >"$1"
}

crash_for_systemd() {
    crash "$@" || :
    until coredumpctl --quiet -1 list >/dev/null; do usleep 100000; done
    settle
}

first() {
    kernel_values theirs
    crash_for_systemd name a.b
    coredumpctl --json=short list >listed
    coredumpctl dump | corewalk --json - >dumped
    # Only the name and the attributes have the crash's time and host now.
    hostname later
    touch -d '2001-02-03 04:05' /var/lib/systemd/coredump/*
    corewalk triage --json /var/lib/systemd/coredump >triaged
    cp /var/lib/systemd/coredump/* /tmp
    corewalk --json /tmp/core.* >copied

    corewalk install
    printf '[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\nExecStart=/bin/crash\n' \
        >/run/systemd/system/shop.service
    systemctl start shop || :
    settle
    journalctl --sync
    journalctl -t corewalk -o json >journal
    journalctl -u shop -o cat >unit-log
    corewalk show --json >piped

    corewalk install --socket
    tar -cf etc.tar /etc/sysctl.d /etc/systemd/system/corewalk* /etc/systemd/system/sockets*
}

second() {
    kernel_values ours
    corewalk doctor --json >findings || :
    unshare -pf sh -c "$as_user crash name worker thread 1; :"
    corewalk show --json >from-socket
    corewalk export -o core
    echo 2 >/proc/sys/fs/suid_dumpable
    echo 'core = slim' >/etc/corewalk.conf
    cp /bin/crash /tmp/set-uid
    chmod 4755 /tmp/set-uid
    $as_user /tmp/set-uid heap 8 || :
    prlimit --core=1 crash || :
    settle
    corewalk list --json >crashes
    stat -c %a /run/corewalk.socket >socket-mode

    corewalk uninstall
    kernel_values given-back
    find /etc /run -name '*corewalk*' ! -name corewalk.conf >left
    crash_for_systemd
    coredumpctl --json=short list >listed
}

"$1"
