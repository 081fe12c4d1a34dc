# SPDX-License-Identifier: GPL-2.0
# Each allocation fails in turn. A failed operation changes nothing; detaching never fails.
# full: debug
echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait
echo 0 >/sys/kernel/debug/failslab/verbose
echo 0 >/sys/kernel/debug/fail_page_alloc/verbose
echo 0 >/sys/kernel/debug/fail_page_alloc/min-order

counts() {
	calls a 1
	calls b 10
	echo "$(hits 0) $(hits 1)"
}

# each_failure COMMAND BEFORE AFTER UNDO
each_failure() {
	nth=0 refusals=0 result=
	until [ "$result" = spared ]; do
		nth=$((nth + 1))
		result=$(echo "$1" | put -f $nth "$OPS")
		if [ "$result" = ENOMEM ]; then
			refusals=$((refusals + 1))
			is "'$1' refused at allocation $nth" "$(counts)" "$2"
		else
			is "'$1' with allocation $nth failing: $result" "$(counts)" "$3"
			ops "$4"
		fi
	done
	at_least "refusals of '$1'" $refusals 3
}

load_ops
ops "new 0" "filter 0 pt_target_?" "register 0" "new 1" "filter 1 pt_target_a"
each_failure "register 1" "11 0" "11 1" "unregister 1"
ops "new 2" "filter 2 pt_target_b" "register 2" "register 1"
each_failure "filter 1 pt_target_b" "11 1" "11 11" "filter 1 !pt_target_b"

# With no memory at all, where the chain that is left would be a new one.
ops "filter 1 pt_target_b" "new 3" "filter 3 pt_target_[ab]" "register 3"
echo Y >/sys/kernel/debug/failslab/task-filter
echo -1 >/sys/kernel/debug/failslab/times
echo 100 >/sys/kernel/debug/failslab/probability
ops "starve 1"
echo 0 >/sys/kernel/debug/failslab/probability
is "after a starved detach" "$(counts)" "11 0"
await state_is sites_on_dispatcher 0
is "after the repair" "$(counts) $(count "$T/enabled_functions" '^pt_target_a .* \(2\)')" "11 0 1"
