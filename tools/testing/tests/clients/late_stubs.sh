# SPDX-License-Identifier: GPL-2.0
# A live patch's late stubs stop where its veneers begin.
# arch: powerpc
stubs=/sys/module/pt_stubs/parameters
load_ops
load pt_stubs
ops "new 0" "filter 0 pt_stubs_traced" "register 0"
symbol apply_relocate_add >$stubs/relocate
at_least "stubs added" "$(cat $stubs/added)" 1
dmesg | has - 'pt_stubs: no room for another stub'
echo >$stubs/call
is "a call through the first veneer" "$(hits 0) $(state sites_on_trampolines)" "1 1"
