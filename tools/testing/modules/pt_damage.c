// SPDX-License-Identifier: GPL-2.0
/*
 * Another patcher. Each parameter takes the hexadecimal address of a site: "site" puts
 * a harmless instruction there, "breakpoint" an INT3, and "restore" undoes the last.
 */
#include <linux/cacheflush.h>
#include <linux/vmalloc.h>

#include "pt_target.h"

#ifdef CONFIG_X86
static const u8 harmless[] = { 0x90, 0x90, 0x90, 0x90, 0x90 };
#else
/* ori r11,r11,0 */
static const u8 harmless[] = { 0x00, 0x00, 0x6b, 0x61 };
#endif

static u8 saved[sizeof(harmless)];
static size_t nr_saved;

/* Nothing runs the site meanwhile. */
static int overwrite(const char *text, const u8 *bytes, size_t nr)
{
	u8 old[sizeof(saved)];
	struct page *page;
	unsigned long ip;
	void *alias;

	if (kstrtoul(text, 16, &ip))
		return -EINVAL;
	page = is_vmalloc_or_module_addr((void *)ip) ? vmalloc_to_page((void *)ip) :
						       virt_to_page((void *)ip);
	alias = vmap(&page, 1, VM_MAP, PAGE_KERNEL);
	if (!alias)
		return -ENOMEM;
	memcpy(old, (void *)ip, nr);
	memcpy(alias + offset_in_page(ip), bytes, nr);
	vunmap(alias);
	flush_icache_range(ip, ip + nr);
	memcpy(saved, old, nr);
	nr_saved = nr;
	return 0;
}

static int damage(const char *text, const struct kernel_param *param)
{
	return overwrite(text, harmless, sizeof(harmless));
}
pt_command(site, damage);

static int set_breakpoint(const char *text, const struct kernel_param *param)
{
	return IS_ENABLED(CONFIG_X86) ? overwrite(text, "\xcc", 1) : -EOPNOTSUPP;
}
pt_command(breakpoint, set_breakpoint);

static int restore(const char *text, const struct kernel_param *param)
{
	return overwrite(text, saved, nr_saved);
}
pt_command(restore, restore);

MODULE_DESCRIPTION("poketrace test: a site with unexpected bytes");
MODULE_LICENSE("GPL");
