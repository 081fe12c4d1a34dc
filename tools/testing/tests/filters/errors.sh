# SPDX-License-Identifier: GPL-2.0
# A rejected word is named in error_log, and the words before it are kept.
filter=$T/set_ftrace_filter
rejected() {
	: >"$T/error_log"
	refused "$1" "$filter" "$2"
	has "$T/error_log" "set_ftrace_filter: error: $3"
	grep -qF -- "Command: $(echo "$2" | cut -c -100)" "$T/error_log" || fail "'$2' is not named"
}

load pt_target
is "a list" "$(echo read_zero no_such write_null | put "$filter")" EINVAL
rejected EINVAL no_such 'No such function'
rejected EINVAL 'no_such*' 'No such function'
rejected EINVAL poketrace_dispatch 'Function exists but cannot be traced'
rejected EINVAL vfs_read:frobnicate 'Unknown command'
rejected EINVAL vfs_read:traceoff:many 'Command failed'
rejected EINVAL 9999999 'Index out of range'
rejected EINVAL 0 'Index out of range'
rejected EINVAL "$(printf '%2000s' '' | tr ' ' x)" 'Word too long'
rejected EINVAL 'vfs_read [pt_target]' 'No such function in that module'
rejected EINVAL vfs_read:mod:pt_target 'No such function in that module'
# By GCC, or by Clang's ThinLTO.
renamed=$(grep -Em 1 '^[^.]*\.(isra\.0|llvm\.[0-9]+)$' "$T/available_filter_functions")
clone=${renamed%%.*}
for word in "$clone" "$clone:traceoff"; do
	rejected EINVAL "$word" 'The compiler renamed this function'
	has "$T/error_log" "try: .*$renamed"
done
is "the filter" "$(cat "$filter")" read_zero

mkdir "$T/instances/one"
refused EINVAL "$T/instances/one/set_ftrace_notrace" no_such
has "$T/instances/one/error_log" 'set_ftrace_notrace: error: No such function'
