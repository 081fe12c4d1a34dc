# SPDX-License-Identifier: GPL-2.0
# The graph tracer: its sets, its depth limit, return values, and several users.
# full: plain othergcc
graph() {
	: >"$T/trace"
	calls outer 1
	grep -o 'pt_target_[a-z]*\( \[pt_target\]\)\?()' "$1/trace" | sed 's/pt_target_//; s/[ (].*//' |
		xargs
}

users() {
	echo 'pt_target_*' >"$T/set_ftrace_filter"
	echo function_graph >"$T/current_tracer"
	is "everything" "$(graph "$T")" "call outer a a b"
	is "a result that passed through" "$(cat /sys/module/pt_target/parameters/gain)" 1
	echo pt_target_outer >"$T/set_graph_function"
	is set_graph_function "$(graph "$T")" "outer a a b"
	echo pt_target_a >"$T/set_graph_notrace"
	is set_graph_notrace "$(graph "$T")" "outer b"
	: >"$T/set_graph_function"
	: >"$T/set_graph_notrace"
	echo 2 >"$T/max_graph_depth"
	is max_graph_depth "$(graph "$T")" "call outer"
	echo 0 >"$T/max_graph_depth"
	if [ -e "$T/options/funcgraph-retval" ]; then
		echo 1 >"$T/options/funcgraph-retval"
		calls c 8
		has "$T/trace" 'pt_target_c.*= ?0x8 '
		echo 0 >"$T/options/funcgraph-retval"
	fi

	mkdir "$T/instances/one"
	echo pt_target_a read_zero >"$T/instances/one/set_ftrace_filter"
	echo function_graph >"$T/instances/one/current_tracer"
	echo pt_target_b >"$T/set_ftrace_filter"
	is "a second user" "$(graph "$T/instances/one")" "a a"
	is "the first user" "$(graph "$T")" b
	is "sites for both" "$(state sites_on_trampolines)" 3
	rmdir "$T/instances/one"
	is "sites for one" "$(state sites_on_trampolines)" 1
	echo nop >"$T/current_tracer"
}

load pt_target
replayed users
