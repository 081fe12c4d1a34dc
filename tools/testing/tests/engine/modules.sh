# SPDX-License-Identifier: GPL-2.0
# Sites follow modules as they load, fail to load and unload.
# full: debug othergcc
come_and_go() {
	echo ':mod:pt_late' >"$T/set_ftrace_filter"
	is "a waiting pattern" "$(cat "$T/set_ftrace_filter")" ':mod:pt_late'
	echo function >"$T/current_tracer"
	is "nothing is traced meanwhile" "$(state sites_on_trampolines)" 0
	load pt_late
	is "calls from init" "$(count "$T/trace" 'pt_late_work <-pt_late_init')" 3
	is "the freed init function keeps its name" "$(count "$T/trace" ' pt_late_init <-')" 1
	expected="pt_late_work [pt_late] pt_twin [pt_late]"
	# powerpc keeps a module's init text.
	[ "$ARCH" = x86_64 ] || expected="pt_late_init [pt_late] $expected"
	# With patchable entries, KASAN's constructor and destructor have sites too.
	grep -v '^_sub_[ID]_' "$T/set_ftrace_filter" >filter
	is "the filter" "$(words filter)" "$expected"
	ops "new 0" "filter 0 pt_late_work" "register 0"
	rmmod pt_late
	is "the call from exit" "$(hits 0)" 1
	is "emptied filters trace nothing" "$(state sites_on_trampolines)" 0
	load pt_late
	is "a new copy inherits nothing" "$(hits 0) $(state sites_on_trampolines)" "0 0"
	rmmod pt_late

	echo nop >"$T/current_tracer"
	echo 'pt_twin:mod:pt_late' >"$T/set_ftrace_notrace"
	: >"$T/set_ftrace_filter"
	# Only the sites matter here, and to record every call takes a debug kernel minutes.
	echo 0 >"$T/tracing_on"
	echo function >"$T/current_tracer"
	load pt_late
	cat "$T/enabled_functions" >enabled
	rmmod pt_late
	load pt_late refuse=1 2>&1 | has - 'No such device or address'
	echo nop >"$T/current_tracer"
	echo 1 >"$T/tracing_on"
	has enabled '^pt_late_work '
	lacks enabled '^pt_twin \[pt_late'
	is "sites" "$(state sites)" "$sites"
}

load_ops
sites=$(state sites)
replayed come_and_go

# A large filter shares its sites with the one that it was edited from. Both forget a module.
load pt_late
ops "new 1" "filter 1 tcp_*" "filter 1 pt_twin" "filter 1 pt_late_work" "register 1"
large=$(state sites_on_trampolines)
at_least "a large filter" "$large" 200
rmmod pt_late
load pt_late
ops "filter 1 pt_target_a" "unregister 1" "register 1"
is "a large filter afterwards" "$(state sites_on_trampolines)" $((large - 1))
ops "filter 1 !tcp_*"
is "the rest of it" "$(cut -d ' ' -f 1 "$T/enabled_functions" | sort | xargs)" "pt_target_a pt_twin"
ops "free 1"
rmmod pt_late

# Nor does a file that stays open hand its sites to the next module at that address.
load pt_late
exec 3>"$T/set_ftrace_filter"
echo read_zero pt_late_work >&3
rmmod pt_late
load pt_late
exec 3>&-
is "the filter" "$(cat "$T/set_ftrace_filter")" read_zero
