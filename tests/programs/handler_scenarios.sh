#!/bin/sh
# Runs inside a guest only. Each scenario that is named leaves, in a folder of /out, its output,
# the kernel's log and a copy of the store. tests/system/test_handler_guest.py judges them.
# shellcheck shell=dash disable=SC2317,SC2016
[ -d /.guest ] || exit 2

store=/var/lib/corewalk
kernel=/proc/sys/kernel
handler=/opt/corewalk/libexec/corewalk
PATH=/opt/corewalk/bin:$PATH

settings() {
    printf '%s\n' "$@" >/etc/corewalk.conf
}

settle() {
    while pidof corewalk-collector >/dev/null; do
        usleep 50000
    done
}

# Keeps a command's output in the file NAME, and its status in NAME.status.
keep() {
    name=$1
    shift
    "$@" >"$name" 2>"$name.errors"
    echo $? >"$name.status"
}

plain() {
    mkdir -p /sys/fs/cgroup/system.slice/shop.service
    sh -c 'echo $$ >/sys/fs/cgroup/system.slice/shop.service/cgroup.procs
        exec env -i PASSWORD=hunter2-secret /bin/crash untouched 16'
    keep shown corewalk show --json latest
    settle
    corewalk export latest -o exported
    keep doctor corewalk doctor --json
}

slim() {
    settings 'core = slim'
    crash heap 8
}

# To walk these 64 TiB would take the kernel longer than the guest may run.
reserved() {
    settings 'core = slim'
    crash reserved $((64 << 20))
}

narrow() {
    settings 'core = slim'
    crash31
}

no_core() {
    settings 'core = none' 'locals = none' 'cores = full'
    crash
}

container() {
    id=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    mkdir -p /tmp/box/bin "/sys/fs/cgroup/system.slice/docker-$id.scope"
    cp -a /lib* /tmp/box
    # The same path holds another program outside.
    cp /bin/crash /tmp/box/bin/tool
    sh -c "echo \$\$ >/sys/fs/cgroup/system.slice/docker-$id.scope/cgroup.procs
        exec unshare -mupif sh -c 'hostname inside; chroot /tmp/box /bin/tool unlink /bin/tool; :'"
    rm -r /tmp/box
}

# The program lies in a mount that goes with its container, in a folder that only its user can enter.
crash_with_own_debug_file() {
    unshare -m sh -c "mount -t tmpfs none /var/tmp && cp -a /opt/linked /var/tmp &&
        chown -R 1000 /var/tmp/linked && chmod 700 /var/tmp/linked && cd /var/tmp/linked &&
        $1 && exec tool as 1000 ./shop"
    settle
}

own_debug_files() {
    settings 'core = none' 'ignore_frames = *_here'
    crash_with_own_debug_file :
    crash_with_own_debug_file 'chown 0 shop.debug && chmod 600 shop.debug'
}

crash_with_perf_map() {
    echo 'map=/tmp/perf-$$.map; echo "1 7fffffffffff JS:~handle /shop.js:1:1" >$map' >/var/tmp/run
    echo "$1; exec tool as 1000 jit" >>/var/tmp/run
    unshare -mpf sh -c 'mount -t tmpfs none /tmp; sh /var/tmp/run; :'
    settle
}

perf_map() {
    settings 'core = slim'
    crash_with_perf_map 'chown 1000 $map'
    crash_with_perf_map 'chown 1001 $map'
    crash_with_perf_map 'chown 1000 $map; touch -d "2001-02-03 04:05" $map'
}

upgraded() {
    cp /bin/crash /tmp/shop
    /tmp/shop run 'cp /bin/tool /tmp/new && mv /tmp/new /tmp/shop'
}

# Each report is made twice: by the worker in its sandbox, and by corewalk outside it.
debug_files() {
    settings 'debug_dir = /opt/debug'
    for program in /opt/programs/*; do
        $program
        corewalk export -o /tmp/core
        corewalk --json --debug-dir /opt/debug /tmp/core >"${program##*/}"
    done
}

many_files() {
    crash files 3000
}

# An older kernel expands %F to nothing.
no_pidfd() {
    pattern=$(cat $kernel/core_pattern)
    echo "${pattern%??}" >$kernel/core_pattern
    crash
    echo "$pattern" >$kernel/core_pattern
}

first_thread_gone() {
    crash thread 1
}

# What the user can get out of the store, by any command.
look_as() {
    keep "list-$1" tool as "$1" corewalk list --json
    keep "show-$1" tool as "$1" corewalk show latest
    keep "export-$1" tool as "$1" corewalk export latest -o "/tmp/export-$1"
    find $store/crashes -type f | while read -r file; do
        tool as "$1" head -c 1 "$file" >/dev/null 2>&1 && echo "$file"
    done >"readable-$1"
}

set_uid() {
    echo 2 >/proc/sys/fs/suid_dumpable
    cp /bin/crash /tmp/set-uid
    chmod 4755 /tmp/set-uid
    tool as 1000 /tmp/set-uid
    # It makes itself dumpable while it is still root in effect.
    crash real-uid 1000
    settle
    echo 0 >/proc/sys/fs/suid_dumpable
    look_as 1000
}

two_users() {
    tool as 1000 crash
    settle
    look_as 1000
    look_as 1001
    keep others tool as 1001 ls $store/crashes
    keep vacuum tool as 1000 corewalk vacuum --max-age 0
    keep remove tool as 1000 rm -r $store/crashes/1000
}

storm() {
    mkdir -m 777 /tmp/inbox
    settings 'rate_limit = 12' 'crash_loop = 3' 'json_lines = /out/storm/events' \
        'command = /bin/sh -c '\''cat >/tmp/inbox/$COREWALK_ID'\'
    mkfifo /tmp/start
    for _ in $(seq 100); do
        sh -c ': </tmp/start; exec /bin/crash' &
    done
    sleep 1
    exec 3>/tmp/start
    until [ -s events ]; do usleep 10000; done
    mv events events.1
    wait
    exec 3>&-
    settle
    cp -r /tmp/inbox .
}

limits() {
    settings 'max_core_size = 4M'
    crash heap 8
    settle
    settings 'honor_ulimit = yes'
    (ulimit -c 0 && crash)
}

full_disk() {
    mount -t tmpfs -o size=6m none $store
    touch $store/filler
    crash heap 8
    settle
    cat /dev/zero >$store/filler
    crash
    settle
    cat /dev/zero >>$store/filler
    crash
    settle
    keep doctor corewalk doctor --json
    rm $store/filler
    cp -a $store small-store
    umount $store
}

# The commands would overlap if the collectors had no locks.
read_only_store() {
    settings 'max_workers = 1' 'json_lines = /out/read_only_store/events' \
        "command = /bin/sh -c 'mkdir /tmp/busy && sleep 1 && rmdir /tmp/busy'"
    mkdir -p /run
    mount -t tmpfs -o ro,mode=755 none $store
    crash &
    crash
    wait
    settle
    umount $store
}

linked_store() {
    mkdir -m 1777 /tmp/shared
    mv $store $store.real
    ln -s /tmp/shared $store
    crash
    settle
    stat -c %a /tmp/shared >mode
    rm $store
    mv $store.real $store
}

worker_killed() {
    tool catch-worker >pid &
    crash
    wait
    cat "/proc/$(cat pid)/status" >status
    cat "/proc/$(cat pid)/limits" >limits
    keep peek tool as 999 ls "/proc/$(cat pid)/fd"
    kill -9 "$(cat pid)"
}

worker_crashes() {
    tool catch-worker >pid &
    crash
    wait
    kill -SEGV "$(cat pid)"
    kill -CONT "$(cat pid)"
}

worker_hangs() {
    settings 'worker_timeout = 3s'
    tool catch-worker >pid &
    crash
    wait
}

crasher_killed() {
    crash untouched 384 &
    until ls $store/crashes/0/*/core.partial 2>/dev/null; do usleep 10000; done
    kill -9 $!
    wait
}

tiny_core() {
    echo 0 >$kernel/core_pipe_limit
    (ulimit -s 20 && exec env -i /bin/tiny)
    sleep 1
    settle
    settings 'core = slim'
    (ulimit -s 20 && exec env -i /bin/tiny)
    sleep 1
    echo 512 >$kernel/core_pipe_limit
}

odd_name() {
    name=$(printf '/tmp/d=1 u=5 %%p\n"\033[2J\377 (x)')
    cp /bin/crash "$name"
    "$name" name "$(printf ') 1\nUid:\t7 ../')"
    settle
    keep list corewalk list
    keep show corewalk show latest
}

commands() {
    settings "command = /bin/sh -c 'id -u; head -c 19; echo \"\$0\"; exit 3' '\$HOME;*'" \
        'json_lines = /missing/events'
    crash
    settle
    settings "command = /bin/sh -c 'sleep 1000 & sleep 1000'" 'command_timeout = 1'
    crash
    settle
    keep left pidof sleep
}

syslog() {
    syslogd -n -O /out/syslog/messages &
    until [ -e /dev/log ]; do usleep 10000; done
    crash
    settle
    until grep -q corewalk messages; do usleep 10000; done
    kill $!
    wait
    rm -f /dev/log
}

kernel_values() {
    cat $kernel/core_pattern $kernel/core_pipe_limit >"$1"
}

hook() {
    corewalk uninstall
    echo '|/lib/systemd/systemd-coredump %P' >$kernel/core_pattern
    echo 16 >$kernel/core_pipe_limit
    echo 'kernel.core_pattern=|/lib/systemd/systemd-coredump %P' >/etc/sysctl.d/99-other.conf
    keep dry-run corewalk install --dry-run
    keep as-user tool as 1000 corewalk install
    chmod 777 $handler
    keep exposed corewalk install
    chmod 755 $handler
    kernel_values untouched

    keep install corewalk install
    keep install-again corewalk install
    kernel_values installed
    echo core >$kernel/core_pattern
    sysctl -p /etc/sysctl.d/*.conf
    kernel_values rebooted
    keep doctor corewalk doctor --json

    mkdir -p /usr/lib/sysctl.d /etc/systemd/system/multi-user.target.wants
    echo ' -kernel/core_pattern = core.%p' >/usr/lib/sysctl.d/zzz.conf
    touch /etc/systemd/system/multi-user.target.wants/apport.service
    keep doctor-rivals corewalk doctor --json
    ln -s /dev/null /etc/sysctl.d/zzz.conf
    rm -r /etc/systemd
    keep doctor-masked corewalk doctor --json

    keep uninstall corewalk uninstall
    keep uninstall-again corewalk uninstall
    kernel_values uninstalled
    ls /etc/sysctl.d >files
    corewalk install
    echo taken-over >$kernel/core_pattern
    corewalk uninstall
    kernel_values taken-over
    corewalk install
}

mount -t cgroup2 none /sys/fs/cgroup
echo 'corewalk:x:999:999::/:/bin/false' >/etc/passwd
corewalk install || exit
for scenario; do
    mkdir "/out/$scenario" && cd "/out/$scenario" || exit
    rm -rf /etc/corewalk.conf ${store:?}/*
    dmesg -c >/dev/null
    echo "$scenario starts at $(cut -d' ' -f1 /proc/uptime)"
    "$scenario" >output 2>&1
    settle
    dmesg | grep corewalk >log
    cp -a $store store
done
