# SPDX-License-Identifier: GPL-2.0
# Misuse of the API returns an error and harms nothing.
load_ops
site=$(sed -n 's/ pt_target_a .*//p' "$T/available_filter_functions_addrs")
ops "new 0 ipmodify" "add 0 $site" "register 0" "new 1 ipmodify" "new 2 nofunc"
refused EBUSY "$OPS" "register 0"
refused EINVAL "$OPS" "unregister 1"
refused EINVAL "$OPS" "register 2"
refused EINVAL "$OPS" "add 0 1234"
refused EINVAL "$OPS" "add 0 $(sed -n 's/ . init_task$//p' /proc/kallsyms)"
refused ENOENT "$OPS" "remove 1 $site"
refused EINVAL "$OPS" "only 0 no_such_function"

# IPMODIFY needs a filter, no notrace, and its sites to itself.
refused EINVAL "$OPS" "register 1"
refused EINVAL "$OPS" "remove 0 $site"
refused EINVAL "$OPS" "notrace 0 pt_target_b"
ops "filter 1 pt_target_?"
refused EBUSY "$OPS" "register 1"
is "sites after a refusal" "$(state sites_on_trampolines)" 1
ops "only 1 pt_target_b" "register 1"
refused EBUSY "$OPS" "filter 1 pt_target_?"

calls a 3
calls b 4
calls c 5
is "counts" "$(hits 0) $(hits 1)" "3 4"
ops "unregister 0"
refused EINVAL "$OPS" "unregister 0"
