// SPDX-License-Identifier: GPL-2.0
/*
 * Sites that are a branch to a stub. With -fpatchable-function-entry=1 the link register
 * is still live at the site, so each function has a stub of its own, out of line:
 *
 *	site:	nop, or b stub		.quad	site + 4
 *		...			.quad	target
 *				stub:	mflr	r0
 *					bl	veneer
 *					mtlr	r0
 *					b	site + 4
 *
 * vmlinux and each module have one veneer, in entry.S. It jumps to the stub's target:
 * a trampoline, the dispatcher or a direct ops' own code, at any distance. So a stub's
 * instructions never change, and one store moves a site from any route to any other.
 * Direct targets rely on the last two instructions, which are where they return to.
 */
#include <linux/bsearch.h>
#include <linux/module.h>
#include <linux/poketrace_arch.h>
#include <linux/unaligned.h>
#include <asm/text-patching.h>

#include "entry.h"
#include "insn.h"
#include "patch.h"

#define STUB_LINK	offsetof(struct ftrace_ool_stub, insn[2])

static_assert(offsetof(struct ftrace_ool_stub, resume) == STUB_LINK + STUB_RESUME);
static_assert(offsetof(struct ftrace_ool_stub, ftrace_op) == STUB_LINK + STUB_TARGET);

/* An array of stubs that Linux has reserved. Those in use come first, sorted by their sites. */
struct area {
	struct ftrace_ool_stub *stubs;
	const unsigned int *room;
	unsigned int *used;
};

static unsigned int nr_used[3];

static const struct area kernel_areas[] = {
	{ ftrace_ool_stub_text, &ftrace_ool_stub_text_count, &nr_used[0] },
	{ ftrace_ool_stub_text_end, &ftrace_ool_stub_text_end_count, &nr_used[1] },
	{ ftrace_ool_stub_inittext, &ftrace_ool_stub_inittext_count, &nr_used[2] },
};

/* Fills @areas with those that can have the stub of a site, and returns how many: at most two. */
static unsigned int areas_for(unsigned long ip, struct module *mod, struct area *areas)
{
#ifdef CONFIG_MODULES
	if (mod) {
		*areas = (struct area) {
			mod->arch.ool_stubs, &mod->arch.ool_stub_count, &mod->arch.ool_stub_index
		};
		return 1;
	}
#endif
	if (is_kernel_inittext(ip)) {
		*areas = kernel_areas[2];
		return 1;
	}
	memcpy(areas, kernel_areas, 2 * sizeof(*areas));
	return 2;
}

static unsigned long veneer_for(unsigned long call, struct module *mod)
{
#ifdef CONFIG_MODULES
	if (mod) {
		if (!mod->arch.ool_stub_index)
			poketrace_write_early((void *)mod->arch.veneers, poketrace_module_veneer,
					      VENEER_BYTES);
		return mod->arch.veneers;
	}
#endif
	return poketrace_near_caller(call);
}

/* Writes the stub of the site at @ip. Returns false if the site or a veneer is out of its reach. */
static bool fill_stub(struct ftrace_ool_stub *stub, unsigned long ip, struct module *mod)
{
	unsigned long start = (unsigned long)stub->insn, resume = ip + MCOUNT_INSN_SIZE;
	long call = veneer_for(start + 4, mod) - (start + 4), back = resume - (start + 12);
	const struct ftrace_ool_stub code = {
		.resume = resume,
		.insn = { PPC_RAW_MFLR(_R0), RAW_BL(call),
			  PPC_RAW_MTLR(_R0), PPC_RAW_BRANCH(back) },
	};

	if (!is_offset_in_branch_range(start - ip) || !is_offset_in_branch_range(call) ||
	    !is_offset_in_branch_range(back))
		return false;
	poketrace_write_early(stub, &code, sizeof(code));
	return true;
}

void poketrace_arch_prepare_site(unsigned long ip, struct module *mod)
{
	struct area areas[2], *end = areas + areas_for(ip, mod, areas);

	for (struct area *area = areas; area < end; area++) {
		if (*area->used < *area->room && fill_stub(area->stubs + *area->used, ip, mod)) {
			++*area->used;
			return;
		}
	}
}

static __always_inline int compare_resume(const void *key, const void *stub)
{
	unsigned long resume = ((const struct ftrace_ool_stub *)stub)->resume;

	return ((unsigned long)key > resume) - ((unsigned long)key < resume);
}

static struct ftrace_ool_stub *search(const struct area *area, unsigned long resume)
{
	/*
	 * The index of the last stub found, under ftrace_lock. A change usually asks for the same
	 * site again, or for a neighbour, so try those before a search.
	 */
	static unsigned int last;
	struct ftrace_ool_stub *stub;

	if (last < *area->used) {
		unsigned long known = area->stubs[last].resume;
		unsigned int i = last + (resume > known) - (resume < known);

		if (i < *area->used && area->stubs[i].resume == resume) {
			last = i;
			return &area->stubs[i];
		}
	}
	stub = __inline_bsearch((void *)resume, area->stubs, *area->used, sizeof(*stub),
				compare_resume);
	if (stub)
		last = stub - area->stubs;
	return stub;
}

static struct ftrace_ool_stub *stub_of(unsigned long ip, struct module *mod)
{
	struct area areas[2], *end = areas + areas_for(ip, mod, areas);
	struct ftrace_ool_stub *stub = NULL;

	for (struct area *area = areas; !stub && area < end; area++)
		stub = search(area, ip + MCOUNT_INSN_SIZE);
	return stub;
}

/* A site without a stub cannot reach the dispatcher. It gets zero, and the core drops it. */
unsigned long poketrace_arch_dispatcher(unsigned long ip, struct module *mod)
{
	return stub_of(ip, mod) ? (unsigned long)poketrace_dispatcher : 0;
}

/*
 * Turning a site into a NOP leaves the old target in its stub. Only a task that was preempted in
 * the stub can still load that, and whoever frees a target waits for such tasks.
 */
void poketrace_arch_encode_site(struct poketrace_poke *poke, unsigned long target)
{
	u32 insn = PPC_RAW_NOP();

	poke->arch = (struct poketrace_arch_poke) { .target = target };
	if (target) {
		struct ftrace_ool_stub *stub = stub_of(poke->ip, poke->mod);

		poke->arch.slot = (unsigned long *)&stub->ftrace_op;
		insn = PPC_RAW_BRANCH((unsigned long)stub->insn - poke->ip);
	}
	put_unaligned(insn, (u32 *)poke->insn);
}

bool poketrace_arch_holds(const struct poketrace_poke *poke)
{
	return *(const u32 *)poke->ip == get_unaligned((u32 *)poke->insn) &&
	       (!poke->arch.slot || *poke->arch.slot == poke->arch.target);
}

unsigned long poketrace_arch_entry(struct poketrace_image *image, struct module *mod)
{
	if (!image->arch.is_synced)
		poketrace_sync_before_next_patch();
	image->arch.is_synced = true;
	return poketrace_image_entry(image);
}

/* A stub's target can be at any distance, so there are no veneers to run out of or release. */
bool poketrace_arch_reaches(unsigned long ip, unsigned long target)
{
	return true;
}

bool poketrace_arch_has_room(unsigned long ip, struct module *mod)
{
	return true;
}

void poketrace_arch_release_image(struct poketrace_image *image) { }
void poketrace_arch_release_module(struct module *mod) { }
