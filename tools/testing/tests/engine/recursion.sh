# SPDX-License-Identifier: GPL-2.0
# RECURSION stops a callback that calls its own function; without it the call is traced.
load_ops
ops "new 0" "filter 0 pt_target_a" "register 0" "recurse 0 5"
calls a 1
is "unguarded" "$(hits 0)" 6
ops "free 0" "new 0 recursion" "filter 0 pt_target_a" "register 0" "recurse 0 5"
calls a 1
is "guarded, with one call allowed for a change of context" "$(hits 0)" 2
