// SPDX-License-Identifier: GPL-2.0
/*
 * Detach without a Tasks RCU wait.
 *
 * By now no site leads to a trampoline that has the client, and each of its calls
 * goes to a stub. A task that has yet to count its entry will call the stub; one
 * that has counted it is waited for here. No trampoline reads the ops itself.
 */
#include "counts.h"
#include "drain.h"
#include "trampoline.h"

static unsigned long sum_trampolines(void *data, bool exits)
{
	struct poketrace_client *client = data;
	struct poketrace_call *call;
	unsigned long sum = 0;

	list_for_each_entry(call, &client->calls, link) {
		struct poketrace_counts __percpu *counts = call->image->counts;

		/* It is still being called, so its counts need never meet. */
		if (poketrace_call_trampoline(call)->pinned)
			client->needs_grace = true;
		else
			sum += exits ? poketrace_sum_exits(counts) : poketrace_sum_entries(counts);
	}
	return sum;
}

static bool client_is_idle(void *client)
{
	guard(mutex)(&ftrace_lock);
	return poketrace_counts_meet(sum_trampolines, client);
}

/* Returns when the owner of a closed client may free its ops and its code. */
void poketrace_drain(struct poketrace_client *client)
{
	bool dynamic = client->flags & FTRACE_OPS_FL_DYNAMIC;

	lockdep_assert_not_held(&ftrace_lock);
	/* Pairs with the entry and exit counts in generated code. */
	if (dynamic)
		poketrace_wait_until(client_is_idle, client);
	/* Both pair with the dispatcher's counts, the first also with a trampoline's last jump. */
	if (client->needs_grace)
		poketrace_wait_and_reclaim();
	else if (dynamic)
		poketrace_wait_for_dispatcher();
}
