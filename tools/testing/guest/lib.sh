# SPDX-License-Identifier: GPL-2.0
# What every test can use. A test runs under "set -eu" in an empty folder.

T=/sys/kernel/tracing
ARCH=$(uname -m)
export ARCH

fail() {
	echo "FAIL: $*"
	exit 1
}

# is WHAT GOT EXPECTED
is() {
	[ "$2" = "$3" ] || fail "$1: got '$2', expected '$3'"
}

# at_least WHAT GOT MINIMUM
at_least() {
	[ "$2" -ge "$3" ] || fail "$1: got $2, expected at least $3"
}

# has FILE REGEX
has() {
	grep -Eq -- "$2" "$1" || fail "no '$2' in $1, which ends: $(tail -n 20 "$1")"
}

lacks() {
	[ -r "$1" ] || fail "cannot read $1"
	! grep -E -- "$2" "$1" || fail "found '$2' in $1"
}

# count FILE REGEX
count() {
	grep -Ec -- "$2" "$1" || true
}

# refused ERRNO FILE TEXT: appending TEXT fails with that error.
refused() {
	is "writing '$3' to $2" "$(echo "$3" | put -a "$2")" "$1"
}

# configured OPTION
configured() {
	busybox zcat /proc/config.gz | grep -q "^CONFIG_$1=y"
}

# On powerpc without out-of-line stubs.
has_veneers() {
	[ -e /sys/module/poketrace/parameters/max_veneers ]
}

# A field of poketrace_state.
state() {
	sed -n "s/^$1: //p" "$T/poketrace_state"
}

# Waits for a command to succeed, for at least two minutes of the guest's time.
await() {
	tries=2400
	until "$@"; do
		[ $((tries -= 1)) -gt 0 ] || fail "waited in vain for: $*"
		usleep 50000
	done
}

state_is() {
	[ "$(state "$1")" = "$2" ]
}

has_no_bpf_code() {
	! grep -q 'bpf_trampoline_[0-9]\| bpf_prog_[0-9a-f]\{16\}' /proc/kallsyms
}

has_no_bpf_image() {
	! grep -q 'bpf_trampoline_[0-9]' /proc/kallsyms
}

# On powerpc, Linux crashes if a call runs under a kprobe that is disabled but still optimised.
disable_kprobes() {
	[ "$ARCH" = x86_64 ] || echo 0 >/proc/sys/debug/kprobes-optimization
	echo 0 >"$T/events/kprobes/enable"
	[ "$ARCH" = x86_64 ] || echo 1 >/proc/sys/debug/kprobes-optimization
}

load() {
	module=$1
	shift
	insmod "/opt/modules/$module.ko" "$@"
}

# Loads a live patch that is linked to pt_target only when that comes.
load_late_patch() {
	link_late pt_target pt_target_b </opt/modules/pt_late_patch.ko >/tmp/pt_late_patch.ko
	insmod /tmp/pt_late_patch.ko
	await grep -qx 0 /sys/kernel/livepatch/pt_late_patch/transition
}

unload_late_patch() {
	echo 0 >/sys/kernel/livepatch/pt_late_patch/enabled
	await test ! -e /sys/kernel/livepatch/pt_late_patch
	await rmmod pt_late_patch
}

# disassemble HEX_ADDRESS LENGTH
disassemble() {
	peek "$1" "$2" >bytes
	machine=powerpc:common64
	[ "$ARCH" != x86_64 ] || machine=i386:x86-64
	objdump -D -b binary -m $machine -EL --adjust-vma="0x$1" bytes
}

disassemble_trampoline() {
	# shellcheck disable=SC2046
	disassemble $(sed -n 's/^trampoline: \([0-9a-f]*\) size=\([0-9]*\).*/\1 \2/p' "$T/poketrace_state")
}

# The words of a file, sorted, on one line.
words() {
	sort "$1" | xargs
}

# calls FUNCTION N: calls pt_target_FUNCTION.
calls() {
	echo "$1 $2" >/sys/module/pt_target/parameters/call
}

OPS=/sys/module/pt_ops/parameters/command

# Runs each argument as a command of pt_ops.
ops() {
	for command; do
		echo "$command" >"$OPS" || fail "ops command '$command'"
	done
}

# How often ops N was called since it was last asked.
hits() {
	ops "take $1"
	cat /sys/module/pt_ops/parameters/taken
}

load_ops() {
	load pt_target
	load pt_ops
}

RACE=/sys/module/pt_race/parameters

# Runs a scenario of pt_race, which logs why it fails.
race() {
	echo "$*" >$RACE/run || fail "scenario '$*'"
}

# Loads pt_race, and gives it the sites of vmlinux.
load_race_with_sites() {
	load pt_target
	load pt_race
	awk -v to=$RACE/sites '!/\[/ { line = line " " $1; if (++n % 200) next
		print line >to; close(to); line = "" }' "$T/available_filter_functions_addrs"
}

# Runs a scenario that falls asleep, until wake_race.
race_in_background() {
	race "$@" &
	racer=$!
	trap 'echo N >$RACE/asleep' EXIT
	await grep -qx Y $RACE/asleep
}

wake_race() {
	echo N >$RACE/asleep
	wait "$racer"
}

# stall SECONDS: a kernel task of low priority does not sleep until end_stall, or for that long.
stall() {
	/usr/bin/nice -n 19 sh -c "echo $1 >$RACE/stall" &
	staller=$!
	trap 'echo N >$RACE/stalling' EXIT
	await grep -qx Y $RACE/stalling
}

end_stall() {
	echo N >$RACE/stalling
	wait "$staller"
}

# The engine's workers have nothing to do, for longer than any of them pauses at first.
at_rest() {
	workers='repair_worker free_code_worker free_data_worker poll_occupied'
	echo 1 >"$T/events/workqueue/workqueue_execute_start/enable"
	# An oops turns tracing off.
	echo 1 >"$T/tracing_on"
	# One work item that has to show.
	echo s >/proc/sysrq-trigger
	sleep 5
	echo 0 >"$T/events/workqueue/workqueue_execute_start/enable"
	has "$T/trace" 'function do_sync_work$'
	for worker in $workers; do
		lacks "$T/trace" "function $worker\$"
	done
	for worker in $workers; do
		has /proc/kallsyms " $worker\$"
	done
}

site_of() {
	sed -n "s/ $1\( .*\)\?\$//p" "$T/available_filter_functions_addrs"
}

symbol() {
	sed -n "s/ . $1\$//p" /proc/kallsyms
}

module_symbol() {
	sed -n "s/ . $1\t.*//p" /proc/kallsyms
}

# other_patcher site|breakpoint|restore FUNCTION: see pt_damage.
other_patcher() {
	site_of "$2" >"/sys/module/pt_damage/parameters/$1"
}

# replayed FUNCTION: runs a shell function while the replay checker watches.
replayed() {
	mkfifo go finished
	# Opened both ways, a FIFO does not block, and so no signal can interrupt the open.
	exec 8<>go 9<>finished
	replay sh -c 'echo >&8; read -r _ <&9' || { echo >&8; exit 1; } &
	checker=$!
	read -r _ <&8
	"$@"
	echo >&9
	wait "$checker" || fail "replay is not exact"
	rm go finished
}

# recorded PERF_ARGUMENT...: records text pokes into ./recording, and lists them in ./changes.
recorded() {
	rm -rf recording recording.old
	perf record --quiet --kcore --no-buildid --no-bpf-event --synth=no -o recording "$@"
	poketrace history recording >changes
}

reset_tracing() {
	for instance in "$T"/instances/*; do
		[ ! -d "$instance" ] || rmdir "$instance"
	done
	echo 0 >"$T/options/func_stack_trace"
	[ ! -e "$T/options/flight-clock" ] || echo 1 >"$T/options/flight-clock"
	echo nop >"$T/current_tracer"
	[ ! -e "$T/function_profile_enabled" ] || echo 0 >"$T/function_profile_enabled"
	echo 0 >/proc/sys/kernel/stack_tracer_enabled
	echo 1 >/proc/sys/kernel/ftrace_enabled
	echo 16384 >/sys/module/poketrace/parameters/max_text_kb
	[ ! -e /proc/modules ] || echo Y >/sys/module/poketrace/parameters/record_modules
	[ ! -e /proc/modules ] || echo 4294967295 >/sys/module/poketrace/parameters/max_module_kb
	! has_veneers || echo 4096 >/sys/module/poketrace/parameters/max_veneers
	echo 0 >"$T/events/enable"
	for file in dynamic_events set_ftrace_filter set_ftrace_notrace set_graph_function \
		set_graph_notrace stack_trace_filter set_ftrace_pid set_ftrace_notrace_pid error_log trace; do
		[ ! -e "$T/$file" ] || true >"$T/$file"
	done
	echo 1 >"$T/tracing_on"
	[ -e /proc/modules ] || return 0
	while read -r module _; do
		rmmod "$module"
	done <<-END
		$(cat /proc/modules)
	END
} 2>/dev/null

# cpu_stat FOLDER FIELD: that field of an instance's per_cpu/*/stats, added up.
cpu_stat() {
	cat "$1"/per_cpu/*/stats | awk -F ': ' -v field="$2" '$1 == field { n += $2 } END { print n }'
}

# reported FILE FUNCTION: its calls, by poketrace report.
reported() {
	poketrace report "$1" --function "$2" --json |
		sed -n 's/^    {"function".*, "calls": \([0-9]*\), "total": [0-9]*, "own".*/\1/p'
}

# start_count COMMAND...: opens count_session as file 7, gives it those commands, and starts it.
start_count() {
	exec 7<>"$T/count_session"
	for command in "$@" start; do
		echo "$command" >&7 || fail "count_session refuses '$command'"
	done
}

# Leaves its results in ./said.
stop_count() {
	echo stop >&7
	cat <&7 >said
	exec 7>&-
}

# counted FUNCTION: its calls, by what stop_count or poketrace count has left in ./said.
counted() {
	awk -v name="$1" '$2 == name { n += $1 } END { print n + 0 }' said
}

# profiled FUNCTION: its calls on all CPUs, by the function profiler.
profiled() {
	cat "$T"/trace_stat/function* | awk -v name="$1" '$1 == name { n += $2 } END { print n + 0 }'
}

# exits STATUS COMMAND...: what it prints is left in ./said.
exits() {
	expected=$1
	shift
	status=0
	"$@" >said 2>&1 || status=$?
	[ "$status" = "$expected" ] || fail "$*: status $status, expected $expected: $(cat said)"
}

# tool_refuses COMMAND MESSAGE OPTION...: poketrace says so, runs nothing, and leaves no file.
tool_refuses() {
	subcommand=$1 message=$2
	shift 2
	exits 2 poketrace "$subcommand" "$@" -- touch ran
	has said "$message"
	is "files after '$*'" "$(ls)" said
}

# Starts poketrace record, and waits until it records. Its PID is left in $!.
record_in_background() {
	: >said
	poketrace record "$@" 2>said &
	await grep -q Ctrl-C said
}
