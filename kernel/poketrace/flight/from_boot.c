// SPDX-License-Identifier: GPL-2.0
/*
 * poketrace_flight[=SIZE] on the command line: a recorder that runs from early boot, for a reader
 * of a dump. It has an instance of its own, and goes by no setting that other users can change. The
 * first warning makes its rings the snapshot, so a later crash has its history too.
 */
#include <linux/trace.h>

#include "tracers.h"
#include "trigger.h"

#define INSTANCE		"flight"
#define USUAL_RING_BYTES	SZ_4M
/* Unless a size is given, all rings together take at most this fraction of the memory. */
#define SHARE_OF_MEMORY		16

static bool is_wanted __initdata;
static unsigned long ring_bytes __initdata;

static int __init parse(char *text)
{
	char *end = text;

	if (*text && *text != '=')
		return 0;
	ring_bytes = *text ? memparse(text + 1, &end) : 0;
	is_wanted = !*text || (ring_bytes && !*end);
	if (is_wanted)
		disable_tracing_selftest("running a flight recorder");
	else
		pr_warn("poketrace: poketrace_flight%s is refused; give a size such as 4M\n", text);
	return 1;
}
__setup("poketrace_flight", parse);

static int __init start_in(struct trace_array *tr)
{
	static const struct poketrace_trigger warning __initconst = {
		.kind = POKETRACE_ON_WARNING
	};
	const unsigned long share = totalram_pages() * PAGE_SIZE / SHARE_OF_MEMORY /
				    POKETRACE_SIDES / num_present_cpus();
	struct poketrace_service service = {
		.is_for_program = true,
		.ring_bytes = ring_bytes ?: min(share, USUAL_RING_BYTES),
		.triggers = kzalloc_obj(*service.triggers),
	};
	int err;

	if (!service.triggers)
		return -ENOMEM;
	poketrace_triggers_init(service.triggers, tr);
	atomic_set(&service.triggers->state, POKETRACE_TRIGGERS_ARMED);
	/* The calls go to the rings, so Linux's own buffer can be as small as it allows. */
	err = min(tracing_resize_ring_buffer(tr, SZ_1K, RING_BUFFER_ALL_CPUS), 0);
	scoped_guard(mutex, &trace_types_lock)
		err = err ?: tracing_alloc_snapshot_instance(tr);
	err = err ?: poketrace_triggers_add(service.triggers, &warning, NULL) ?:
	      PTR_ERR_OR_ZERO(poketrace_start_service(tr, &service));
	if (err) {
		poketrace_triggers_destroy(service.triggers);
		kfree(service.triggers);
	}
	return err;
}

/* The Makefile has this file after tracers.c, whose initcall has the same level. */
static int __init start_from_boot(void)
{
	struct trace_array *tr;
	int err;

	if (!is_wanted)
		return 0;
	tr = trace_array_find_get(INSTANCE);
	if (tr) {
		trace_array_put(tr);
		pr_warn("poketrace: poketrace_flight is refused; its instance's name is taken\n");
		return -EEXIST;
	}
	/* No system is called "poketrace", so the instance is spared the files of all events. */
	tr = trace_array_get_by_name(INSTANCE, "poketrace");
	err = tr ? start_in(tr) : -ENOMEM;
	if (err)
		pr_warn("poketrace: poketrace_flight does not start: %pe\n", ERR_PTR(err));
	return err;
}
core_initcall_sync(start_from_boot);
