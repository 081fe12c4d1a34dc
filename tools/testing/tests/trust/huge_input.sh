# SPDX-License-Identifier: GPL-2.0
# A 10 MB write, a glob built to backtrack, and too many waiting patterns.
filter=$T/set_ftrace_filter
{
	yes "# $(printf '%1000s' '')" | head -c 9900000
	echo
	yes read_zero | head -n 10000
} >big
is "10 MB" "$(put "$filter" <big) $(cat "$filter")" "ok read_zero"
is "10 MB in one word" "$(tr -c x x <big | put -a "$filter")" EINVAL
refused EINVAL "$filter" "$(printf '*?%.0s' $(seq 250))!"
refused EINVAL "$filter" "$(printf '*_%.0s' $(seq 250))"

is "waiting patterns" "$(seq 1000 | sed "s/.*/f&$(printf '%90s' '' | tr ' ' x):mod:absent/" |
	put -a "$filter")" ENOSPC
has "$T/error_log" 'Too many patterns wait for modules'
has "$filter" '^read_zero$'
