// SPDX-License-Identifier: GPL-2.0
/* An x86 module with 9 MiB of code, which it runs through as it loads. */
#include <linux/module.h>

static int ends;

static noinline __noclone void pt_huge_end(void)
{
	WRITE_ONCE(ends, ends + 1);
}

static noinline __noclone void pt_huge_body(void)
{
	/* Long instructions, since objtool takes its time over each. */
	asm volatile(".rept 950000\n\tmovabs $0, %%rax\n\t.endr" : : : "rax");
	pt_huge_end();
}

static int __init pt_huge_init(void)
{
	pt_huge_body();
	return 0;
}
module_init(pt_huge_init);

static void __exit pt_huge_exit(void) { }
module_exit(pt_huge_exit);

MODULE_DESCRIPTION("poketrace test: a very large module");
MODULE_LICENSE("GPL");
