// SPDX-License-Identifier: GPL-2.0
/* Overwrites the site at the hexadecimal address in "site" with another harmless instruction. */
#include <linux/cacheflush.h>
#include <linux/vmalloc.h>

#include "pt_target.h"

#ifdef CONFIG_X86
static const u8 harmless[] = { 0x90, 0x90, 0x90, 0x90, 0x90 };
#else
/* ori r11,r11,0 */
static const u8 harmless[] = { 0x00, 0x00, 0x6b, 0x61 };
#endif

/* The site is in a module, and nothing runs it meanwhile. */
static int damage(const char *text, const struct kernel_param *param)
{
	struct page *page;
	unsigned long ip;
	void *alias;

	if (kstrtoul(text, 16, &ip) || !is_vmalloc_or_module_addr((void *)ip))
		return -EINVAL;
	page = vmalloc_to_page((void *)ip);
	alias = vmap(&page, 1, VM_MAP, PAGE_KERNEL);
	if (!alias)
		return -ENOMEM;
	memcpy(alias + offset_in_page(ip), harmless, sizeof(harmless));
	vunmap(alias);
	flush_icache_range(ip, ip + sizeof(harmless));
	return 0;
}
pt_command(site, damage);

MODULE_DESCRIPTION("poketrace test: a site with unexpected bytes");
MODULE_LICENSE("GPL");
