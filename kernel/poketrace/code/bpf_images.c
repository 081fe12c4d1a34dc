// SPDX-License-Identifier: GPL-2.0
/* BPF's trampoline images and dispatchers get a journal entry each, as trampolines do. */
#include <linux/bpf.h>
#include <linux/hashtable.h>
#include <linux/perf_event.h>
#include <linux/poketrace.h>
#include <linux/slab.h>

#include "journal.h"

struct image {
	struct hlist_node node;
	struct poketrace_journal_entry journal;
};

/* Nothing here protects an image: BPF never changes one while it frees it. */
static DEFINE_SPINLOCK(table_lock);
static DEFINE_HASHTABLE(images, 10);

static struct image *find_image(const struct bpf_ksym *ksym)
{
	struct image *image;

	spin_lock(&table_lock);
	hash_for_each_possible(images, image, node, ksym->start) {
		if (image->journal.name == ksym->name)
			break;
	}
	spin_unlock(&table_lock);
	return image;
}

/* Its code is in place. Only a struct_ops can have called it already. */
void poketrace_bpf_image_comes(const struct bpf_ksym *ksym)
{
	/* The callers cannot fail any more, and without an entry the stream would have a hole. */
	struct image *image = kzalloc_obj(*image, GFP_KERNEL | __GFP_NOFAIL);

	image->journal.start = ksym->start;
	image->journal.size = ksym->end - ksym->start;
	image->journal.name = ksym->name;
	image->journal.symbol_type = PERF_RECORD_KSYMBOL_TYPE_BPF;
	scoped_guard(spinlock, &table_lock)
		hash_add(images, &image->node, ksym->start);
	poketrace_journal_birth(&image->journal);
}

/* An image whose code could not be generated goes without having come. */
void poketrace_bpf_image_goes(const struct bpf_ksym *ksym)
{
	struct image *image = find_image(ksym);

	if (!image)
		return;
	poketrace_journal_death(&image->journal);
	scoped_guard(spinlock, &table_lock)
		hash_del(&image->node);
	kfree(image);
}

void poketrace_bpf_poke_begin(const struct bpf_ksym *ksym, const void *ip)
{
	poketrace_journal_patch_begin(&find_image(ksym)->journal, (unsigned long)ip);
}

void poketrace_bpf_poke_end(void)
{
	poketrace_journal_patch_end();
}

/* bpf_arch_text_copy(), which tells perf nothing, for the idle half of a dispatcher. */
void *poketrace_bpf_text_copy(const struct bpf_ksym *ksym, void *dst, void *src, size_t len)
{
	struct image *image = find_image(ksym);

	guard(mutex)(&poketrace_journal_lock);
	poketrace_journal_rewrite(&image->journal, (unsigned long)dst, src, len);
	return bpf_arch_text_copy(dst, src, len);
}
