// SPDX-License-Identifier: GPL-2.0
/* Many more ops than anybody brings. */
#include <linux/slab.h>

#include "race.h"

/* Attaches @nr ops to @function, each in turn or all together, and checks every count. */
static int attach_many(int nr, bool together)
{
	struct tracer **tracers __free(kvfree) = kvcalloc(nr, sizeof(*tracers), GFP_KERNEL);
	int err = pt_expect(tracers);

	for (int i = 0; !err && i < nr; i++) {
		tracers[i] = race_attach(pt_target_a, 0, NULL);
		err = pt_expect(tracers[i]);
		if (err || together)
			continue;
		/* It stays registered, but with no site: the filter's one function is excluded. */
		pt_target_a(0);
		err = ftrace_set_notrace(&tracers[i]->ops, "pt_target_a", 11, 0);
	}
	pt_target_a(0);
	for (int i = 0; !err && i < nr; i++)
		err = pt_expect(atomic_long_read(&tracers[i]->hits) == 1);
	return err;
}

int race_crowd(int nr)
{
	return attach_many(nr, true);
}

int race_spread(int nr)
{
	return attach_many(nr, false);
}
