// SPDX-License-Identifier: GPL-2.0
/* Turns a list of addresses, in any order, into a sorted set of sites. */
#include <linux/sched.h>

#include "../sites/site.h"
#include "addrs.h"
#include "trace.h"

/* Sorting costs about as much for each address as a pass over this many sites does. */
#define SITES_PER_SORTED	100

static int sort_few(const unsigned long *addrs, unsigned int nr, struct poketrace_ips *found)
{
	for (unsigned int i = 0; i < nr; i++) {
		unsigned long ip = ftrace_location(addrs[i]);
		int err = ip ? poketrace_ips_append(found, ip) : -EINVAL;

		if (err)
			return err;
	}
	poketrace_ips_tidy(found);
	return 0;
}

static int mark(const unsigned long *addrs, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		struct poketrace_text *text;
		struct poketrace_site *site = poketrace_site_of(addrs[i], &text);

		if (!site)
			return -EINVAL;
		WRITE_ONCE(site->state, site->state | POKETRACE_SITE_LISTED);
		if (i % 256 == 255)
			cond_resched();
	}
	return 0;
}

/*
 * Sorts a long list by marking its sites and then passing over all sites. The pass goes on after an
 * error, because a mark that was left behind would add its site to the next caller's list.
 */
static int collect_many(const unsigned long *addrs, unsigned int nr, struct poketrace_ips *found)
{
	struct poketrace_text *text;
	struct poketrace_site *site;
	int err = mark(addrs, nr);

	poketrace_for_each_text(text) {
		poketrace_for_each_site(site, text) {
			if (!(site->state & POKETRACE_SITE_LISTED))
				continue;
			WRITE_ONCE(site->state, site->state & ~POKETRACE_SITE_LISTED);
			err = err ?: poketrace_ips_append(found, poketrace_site_ip(text, site));
		}
		cond_resched();
	}
	return err;
}

/*
 * Fills @found, which must be empty, with the sites of @addrs. Each address is that of a function
 * or of its site. Returns -EINVAL if one is neither.
 */
int poketrace_match_addrs(const unsigned long *addrs, unsigned int nr, struct poketrace_ips *found)
{
	lockdep_assert_held(&ftrace_lock);
	if (nr <= ftrace_update_tot_cnt / SITES_PER_SORTED)
		return sort_few(addrs, nr, found);
	return collect_many(addrs, nr, found);
}
