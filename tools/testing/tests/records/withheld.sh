# SPDX-License-Identifier: GPL-2.0
# The replay checker fails when a record is withheld.
load_ops
ops "new 0" "filter 0 pt_target_a"
await state_is pending_frees 0
life="echo register 0 >$OPS; echo unregister 0 >$OPS"
replay sh -c "$life" >whole
has whole '1 trampolines created, 1 freed, 0 errors'
records=$(sed 's/.* records, //; s/ .*//' whole)

# The birth, a site, and the closed call.
for record in 2 $((records - 3)) $((records - 2)); do
	! replay -w "$record" sh -c "$life" >log 2>&1 || fail "it passed without record $record"
	has log '^replay: .* at [0-9a-f]+'
done
