# SPDX-License-Identifier: GPL-2.0
# A kernel that booted with one CPU puts its lock prefixes back when a second comes.
# arch: x86
# linux: 6.12
# boot: maxcpus=1
recorded -m 16M -e dummy -a sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online'
poketrace check recording
bytes_at() {
	poketrace text recording mutex_lock --at "$1" --raw | od -An -v -tx1 | xargs
}
before=$(bytes_at start) after=$(bytes_at end)
[ "$before" != "$after" ] || fail "mutex_lock has not changed in the recording"
is "the code of mutex_lock" "$after" \
	"$(peek "$(symbol mutex_lock)" "$(echo "$after" | wc -w)" | od -An -v -tx1 | xargs)"
