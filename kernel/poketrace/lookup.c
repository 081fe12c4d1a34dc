// SPDX-License-Identifier: GPL-2.0
/* From a sorted list of names to function addresses, for fprobe and BPF. */
#include <linux/bsearch.h>
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/module.h>

struct lookup {
	const char **names;
	size_t nr;
	size_t missing;
	unsigned long *addrs;
};

static int compare_names(const void *name, const void *entry)
{
	return strcmp(name, *(const char * const *)entry);
}

static int take_first_traceable(void *result, unsigned long addr)
{
	if (!ftrace_location(addr))
		return 0;
	*(unsigned long *)result = addr;
	return 1;
}

static int offer_symbol(void *data, const char *name, unsigned long addr)
{
	struct lookup *lookup = data;
	const char **entry;
	unsigned long *result;

	entry = bsearch(name, lookup->names, lookup->nr, sizeof(*entry), compare_names);
	if (!entry)
		return 0;
	result = &lookup->addrs[entry - lookup->names];
	if (!*result)
		lookup->missing -= take_first_traceable(result, addr);
	return !lookup->missing;
}

/* Past this many names, one pass over all symbols beats the sorted index. */
#define MAX_INDEXED_NAMES	1000

int ftrace_lookup_symbols(const char **sorted_syms, size_t cnt, unsigned long *addrs)
{
	struct lookup lookup = { .names = sorted_syms, .nr = cnt, .missing = cnt, .addrs = addrs };

	memset(addrs, 0, cnt * sizeof(*addrs));
	if (cnt > MAX_INDEXED_NAMES) {
		kallsyms_on_each_symbol(offer_symbol, &lookup);
	} else {
		for (size_t i = 0; i < cnt; i++) {
			/* A repeated name is found once, as by the pass above. */
			if (i && !strcmp(sorted_syms[i], sorted_syms[i - 1]))
				continue;
			lookup.missing -= kallsyms_on_each_match_symbol(take_first_traceable,
									sorted_syms[i], &addrs[i]);
		}
	}
	if (lookup.missing)
		module_kallsyms_on_each_symbol(NULL, offer_symbol, &lookup);
	return lookup.missing ? -ESRCH : 0;
}
