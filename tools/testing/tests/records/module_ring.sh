# SPDX-License-Identifier: GPL-2.0
# A module's text waits for a reader to make room, but not for long, and overflows no ring.
# 16 pages on x86, and one on powerpc.
ring=64K
load pt_target
recorded -m $ring -e dummy -a insmod /opt/modules/pt_race.ko
poketrace check recording
at_least "the text" "$(sed -n 's/.* pt_race.text .* comes at .*, \([0-9]*\) bytes/\1/p' changes)" 8192
rmmod pt_race

# perf stands still while far more is loaded than its rings hold.
cat >workload <<-'END'
	kill -STOP $PPID
	for _ in 1 2 3 4 5 6 7 8; do
		insmod /opt/modules/pt_race.ko
		rmmod pt_race
	done
	kill -CONT $PPID
END
recorded -m $ring -e dummy -a taskset 1 sh workload
! poketrace check recording >verdict || fail "text was left out, yet the check passes"
has verdict 'module-text +pt_race.text .* larger rings'
