# SPDX-License-Identifier: GPL-2.0
# A static function that ThinLTO has renamed to NAME.llvm.NUMBER is selected by that name, and fires.
# needs: LTO_CLANG_THIN
# variants:
# full: clang
FILTER=$T/set_ftrace_filter
grep '\.llvm\.' "$T/available_filter_functions" >renamed
at_least "renamed functions" "$(wc -l <renamed)" 100

echo '*.llvm.*' >"$FILTER"
cmp "$FILTER" renamed || fail "the glob selects other functions"
cat renamed >"$FILTER"
cmp "$FILTER" renamed || fail "the whole names select other functions"

# This one runs once for each end of a pipe.
name=$(grep '^pipe_release\.llvm\.' renamed) || fail "pipe_release keeps its name; choose another"
# A filter needs the whole name, as on stock.
refused EINVAL "$FILTER" pipe_release
echo "$name" >"$FILTER"
echo "p:k/released $name" >"$T/dynamic_events"
echo 1 >"$T/events/k/enable"
for tracer in function function_flight; do
	echo $tracer >"$T/current_tracer"
	echo 1 >"$T/tracing_on"
	for _ in 1 2 3; do
		true | true
	done
	echo 0 >"$T/tracing_on"
	is "calls in $tracer" "$(count "$T/trace" ": $name <-")" 6
	is "the kprobe beside $tracer" "$(count "$T/trace" ' released: ')" 6
done
