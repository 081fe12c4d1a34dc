# SPDX-License-Identifier: GPL-2.0
# Without executable memory, or veneers, calls go through the dispatcher and come back.
# full: plain othergcc
load_ops
limits=max_text_kb
! has_veneers || limits="$limits max_veneers"
for name in $limits; do
	limit=/sys/module/poketrace/parameters/$name
	await state_is pending_frees 0
	usual=$(cat "$limit")
	echo 0 >"$limit"
	load pt_regs dispatched=1
	rmmod pt_regs
	ops "new 0" "filter 0 pt_target_a" "filter 0 read_zero" "register 0"
	calls outer 2
	reads 3
	is "$limit at zero" "$(hits 0) $(state sites_on_dispatcher)" "7 2"
	echo "$usual" >"$limit"
	await state_is sites_on_trampolines 2
	calls a 1
	is "back on a trampoline" "$(hits 0)" 1
	ops "free 0"
done
