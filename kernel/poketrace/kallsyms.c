// SPDX-License-Identifier: GPL-2.0
/* What kallsyms and the stack walkers ask about trampolines and freed init functions. */
#include <linux/kallsyms.h>
#include <linux/module.h>

#include "init_names.h"
#include "trampoline.h"

/* perf looks for this name in /proc/kallsyms. */
#define TRAMPOLINE_MODULE	"__builtin__ftrace"

bool is_ftrace_trampoline(unsigned long addr)
{
	guard(preempt_notrace)();
	return poketrace_image_at(addr);
}

static bool nth_trampoline(unsigned int index, struct poketrace_symbol *symbol)
{
	struct poketrace_trampoline *trampoline;

	list_for_each_entry_lockless(trampoline, &poketrace_trampolines, link) {
		if (!index--) {
			*symbol = (struct poketrace_symbol) {
				trampoline->image.start, POKETRACE_SYMBOL, TRAMPOLINE_MODULE, 't'
			};
			return true;
		}
	}
	return false;
}

int ftrace_mod_get_kallsym(unsigned int symnum, unsigned long *value, char *type,
			   char *name, char *module_name, int *exported)
{
	struct poketrace_symbol symbol;

	guard(preempt)();
	if (!poketrace_nth_init_name(&symnum, &symbol) && !nth_trampoline(symnum, &symbol))
		return -ERANGE;

	*value = symbol.addr;
	*type = symbol.type;
	*exported = symbol.type == 'T';
	strscpy(name, symbol.name, KSYM_NAME_LEN);
	strscpy(module_name, symbol.module, MODULE_NAME_LEN);
	return 0;
}

#ifdef CONFIG_MODULES
int ftrace_mod_address_lookup(unsigned long addr, unsigned long *size, unsigned long *off,
			      char **modname, const unsigned char **modbuildid, char *sym)
{
	const char *name = POKETRACE_SYMBOL;
	struct poketrace_image *image;
	unsigned long start, length;
	struct module *mod = NULL;

	guard(preempt_notrace)();
	image = poketrace_image_at(addr);
	if (image) {
		start = image->start;
		length = image->size;
	} else {
		name = poketrace_init_name_at(addr, &start, &length, &mod);
		if (!name)
			return 0;
	}

	if (size)
		*size = length;
	if (off)
		*off = addr - start;
	if (modname)
		*modname = mod ? mod->name : TRAMPOLINE_MODULE;
	if (modbuildid)
		*modbuildid = mod ? module_buildid(mod) : NULL;
	return strscpy(sym, name, KSYM_NAME_LEN);
}
#endif
