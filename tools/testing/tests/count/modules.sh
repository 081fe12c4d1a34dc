# SPDX-License-Identifier: GPL-2.0
# A module that comes and goes during a count keeps its counts, those of its init function too.
# needs: MODULES
# full: lockdep debug othergcc
late=/opt/modules/pt_late.ko
lives="insmod $late; rmmod pt_late; insmod $late refuse=1; insmod $late"
lived() {
	is "$1" "$(counted pt_late_init) $(counted pt_late_work)" "3 10"
	is "lines for one function" "$(count said 'pt_late_work \[pt_late\]$')" 1
	rmmod pt_late
}

counts() {
	exits 0 poketrace count -- sh -c "$lives"
	lived "of every function"
	exits 0 poketrace count --filter :mod:pt-late -- sh -c "$lives"
	# KASAN gives the module a constructor, which has a site only with patchable entries.
	is "functions of that module alone" "$(awk '/^ / && !/ _sub_I_/ { print $1, $2 }' said | xargs)" \
		"10 pt_late_work 3 pt_late_init 3 pt_twin"
	totals='16 calls of 3 of 3'
	if configured KASAN && configured ARCH_USING_PATCHABLE_FUNCTION_ENTRY; then
		totals='19 calls of 4 of 5'
	fi
	has said "^# $totals functions\$"
	lived "of a module that is yet to come"
	load pt_late
	exits 0 poketrace count --filter 'pt_late_*' -- sh -c "rmmod pt_late; $lives"
	is "of one that was there" "$(counted pt_late_init) $(counted pt_late_work)" "3 11"
	rmmod pt_late
	await state_is pending_frees 0
}

load pt_target
replayed counts

echo 'echo twin 2 >/sys/module/pt_target/parameters/call' >twins
exits 0 poketrace count --filter pt_twin --filter pt_twin:mod:pt_late -- sh -c "insmod $late; . ./twins"
has said '^ +2  pt_twin \[pt_target\]$'
has said '^ +1  pt_twin \[pt_late\]$'

exits 0 poketrace count --never --filter 'pt_target_?' -- sh -c "echo outer 1 >/sys/module/pt_target/parameters/call"
is "--never" "$(xargs <said)" "# 1 of 3 functions were not called pt_target_c [pt_target]"

exits 1 poketrace count --filter :mod:never_loaded -- true
has said 'no function was selected'

# A function that could not be counted is not passed off as one that was never called.
load pt_damage
other_patcher site pt_target_a
exits 1 poketrace count --never --filter 'pt_target_?' -- true
has said '1 functions were not counted'
lacks said pt_target_a
rmmod pt_target

# Another patcher keeps a site that leads to a counter, so that has to stay until the module goes.
load pt_target
start_count 'filter pt_target_?'
other_patcher site pt_target_b
stop_count
has said '^missed: 1$'
await state_is pending_frees 0
is "kept" "$(state trampolines)" 1
rmmod pt_target
is "gone with the module" "$(state trampolines)" 0
