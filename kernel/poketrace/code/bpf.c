// SPDX-License-Identifier: GPL-2.0
/*
 * Tells perf of the code that BPF generates: its programs, and its images, which are its
 * trampolines and dispatchers.
 */
#include <linux/bpf.h>
#include <linux/cfi.h>
#include <linux/filter.h>
#include <linux/poketrace.h>

#include "foreign.h"

/* BPF calls this once the image's code is in place, and before any of it runs. */
void poketrace_bpf_image_comes(const struct bpf_ksym *ksym)
{
	poketrace_foreign_add(POKETRACE_CODE_BPF_IMAGE, ksym->start, ksym->end - ksym->start,
			      ksym->name);
}

void poketrace_bpf_image_goes(const struct bpf_ksym *ksym)
{
	poketrace_foreign_remove(ksym->start);
}

void poketrace_bpf_poke_begin(const struct bpf_ksym *ksym, const void *ip)
{
	poketrace_journal_patch_begin(poketrace_foreign_at(ksym->start), (unsigned long)ip);
}

void poketrace_bpf_poke_end(void)
{
	poketrace_journal_patch_end();
}

/*
 * BPF rewrites the unused half of a dispatcher with bpf_arch_text_copy(), which tells perf nothing.
 * This does the same copy, and sends the text-poke records.
 */
void *poketrace_bpf_text_copy(const struct bpf_ksym *ksym, void *dst, void *src, size_t len)
{
	struct poketrace_journal_entry *image = poketrace_foreign_at(ksym->start);

	guard(mutex)(&poketrace_journal_lock);
	poketrace_journal_rewrite(image, (unsigned long)dst, src, len);
	return bpf_arch_text_copy(dst, src, len);
}

static void add_function(const struct bpf_prog *prog)
{
	unsigned long start = (unsigned long)prog->bpf_func;
	const char *name = prog->aux->ksym.name;

	/* With FineIBT, an indirect call enters here. It is outside what perf annotates. */
	if (cfi_get_offset())
		poketrace_foreign_add(POKETRACE_CODE_UNLISTED_BPF, start - cfi_get_offset(),
				      cfi_get_offset(), "bpf_cfi_preamble");
	if (bpf_prog_was_classic(prog))
		poketrace_foreign_add(POKETRACE_CODE_UNLISTED_BPF, start, prog->jited_len,
				      "bpf_classic_filter");
	else
		poketrace_foreign_add(POKETRACE_CODE_BPF_PROGRAM, start, prog->jited_len,
				      *name ? name : "bpf_prog_unprivileged");
}

static void remove_function(const struct bpf_prog *prog)
{
	poketrace_foreign_remove((unsigned long)prog->bpf_func);
	if (cfi_get_offset())
		poketrace_foreign_remove((unsigned long)prog->bpf_func - cfi_get_offset());
}

/* A program's first subprogram has the same code as the program itself. */
static void visit_functions(const struct bpf_prog *prog, void (*act)(const struct bpf_prog *))
{
	if (!prog->jited)
		return;
	act(prog);
	for (unsigned int i = 1; i < prog->aux->real_func_cnt; i++)
		act(prog->aux->func[i]);
}

void poketrace_bpf_program_comes(const struct bpf_prog *prog)
{
	visit_functions(prog, add_function);
}

/* BPF can still patch a dying program's tail calls after it has taken it out of kallsyms. */
bool poketrace_bpf_is_in_program(const void *addr)
{
	return poketrace_foreign_holds(POKETRACE_CODE_BPF_PROGRAM, addr);
}

/*
 * This is a grace period later than stock's KSYMBOL, which a running program can outlast. The
 * program has left its maps, so no update of theirs patches it any more.
 */
void poketrace_bpf_program_goes(const struct bpf_prog *prog)
{
	visit_functions(prog, remove_function);
}
