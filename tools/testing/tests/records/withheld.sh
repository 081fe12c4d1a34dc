# SPDX-License-Identifier: GPL-2.0
# The replay checker fails when a record is withheld.
load_ops
ops "new 0" "filter 0 pt_target_a"
await state_is pending_frees 0
life="echo register 0 >$OPS; echo unregister 0 >$OPS"
# On powerpc, the first life also sets up the way from the site to the trampoline.
replay sh -c "$life"
replay sh -c "$life" >whole
has whole '4 changes to trampolines or modules, 1 trampolines created, 1 freed, 0 errors'

# The trampoline's birth, the site twice, and the closed call.
for change in 1 2 3 4; do
	! replay -w $change sh -c "$life" >log 2>&1 || fail "it passed without change $change"
	has log '^replay: .* at [0-9a-f]+'
done
