# SPDX-License-Identifier: GPL-2.0
# With two veneers for three chains, one site falls back and no call is lost.
# arch: powerpc
# needs: !PPC_FTRACE_OUT_OF_LINE
# full: othergcc
load_ops
echo 2 >/sys/module/poketrace/parameters/max_veneers
ops "new 0" "filter 0 pt_target_a" "register 0" "new 1" "filter 1 pt_target_b" "register 1" \
	"new 2" "filter 2 pt_target_c" "register 2"
calls a 1
calls b 2
calls c 3
is "counts" "$(hits 0) $(hits 1) $(hits 2) $(state sites_on_dispatcher)" "1 2 3 1"
