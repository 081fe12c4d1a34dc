# SPDX-License-Identifier: GPL-2.0
# One direct ops with a target for each site. A refused change leaves every pair as it was.
# arch: x86
# linux: 7.3
# full: lockdep
load_ops
load pt_direct
load pt_pairs "alloc_hash=0x$(symbol alloc_ftrace_hash)" "free_hash=0x$(symbol free_ftrace_hash)" \
	"add_entry=0x$(symbol add_ftrace_hash_entry_direct)"
pairs=/sys/module/pt_pairs/parameters/call
direct=/sys/module/pt_direct/parameters
add=$(symbol update_ftrace_direct_add)
del=$(symbol update_ftrace_direct_del)
mod=$(symbol update_ftrace_direct_mod)
a=$(site_of pt_target_a)
b=$(site_of pt_target_b)
c=$(site_of pt_target_c)
first=$(module_symbol pt_first)
second=$(module_symbol pt_second)
# The mark is a clear top bit.
jumped=$(module_symbol pt_jumped | sed 's/^f/7/')

counted() {
	echo 0 >$direct/first
	echo 0 >$direct/second
	calls a 1
	calls b 10
	calls c 100
	cat $direct/first $direct/second /sys/module/pt_target/parameters/gain | xargs
}

changes() {
	refused EINVAL $pairs "$add"
	echo "$add $a $first $b $second" >$pairs
	is added "$(counted) $(state ops) $(state sites_direct)" "1 10 1 1 2"
	refused EINVAL $pairs "$add $c $first $a $second"
	refused EINVAL $pairs "$mod $a $second $c $second"
	is "a wrong target" "$(echo "$del $a $first $b $first" | put -a $pairs)" EINVAL
	refused EBUSY $direct/command rival
	is "after refusals" "$(counted)" "1 10 1"

	ops "new 0" "filter 0 pt_target_[bc]" "register 0"
	echo "$add $c $first" >$pairs
	is "in a chain" "$(counted) $(hits 0)" "101 10 1 110"
	echo "$mod $a $second $b $first $c $jumped" >$pairs
	is modified "$(counted) $(hits 0)" "10 1 7 110"
	ops "free 0"
	is "alone again" "$(counted) $(state sites_direct)" "10 1 7 3"

	echo "$del $b $first $c $jumped" >$pairs
	is "two removed" "$(counted)" "0 1 1"
	echo "$del $a $second" >$pairs
	is "all removed" "$(counted) $(state ops)" "0 0 1 0"
}

replayed changes
# The ops can be used again.
changes
