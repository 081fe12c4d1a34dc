# SPDX-License-Identifier: GPL-2.0
# However a list is written, it gives the same functions.
# full: bare
filter=$T/set_ftrace_filter
same() {
	# shellcheck disable=SC2059
	is "writing '$1'" "$(printf "$1" | put ${2:+-c "$2"} "$filter")" ok
	is "after '$1'" "$(words "$filter")" "read_zero write_null"
}

same 'read_zero write_null\n'
same 'read_zero\r\nwrite_null\r\n'
same 'read_zero\rwrite_null'
same '\n\n\t read_zero\t\twrite_null  \n\n'
same 'read_zero\000write_null'
same 'read_zero\nwrite_null\nread_zero' 1
same '\357\273\277read_zero write_null'
same '\357\273\277# a comment\r\nread_zero\n  # another, vfs_read\nwrite_null' 2
same 'read_zer? [w]rite_nul[a-z]'
same 'r*ad_zero w*ite_null *ead_zer*o'
same 'read_zero vfs_read write_null !vfs_read !vfs_write'
same "$(grep -nx read_zero "$T/available_filter_functions" | cut -d : -f 1) write_null"

echo vfs_read >>"$filter"
is "appending" "$(words "$filter")" "read_zero vfs_read write_null"
echo 'vfs_*' >"$filter"
is "a glob" "$(cat "$filter")" "$(grep '^vfs_' "$T/available_filter_functions")"
echo >"$filter"
is "truncating" "$(cat "$filter")" "#### all functions enabled ####"
