// SPDX-License-Identifier: GPL-2.0
/*
 * Tells perf of BPF images, which are the code of BPF's trampolines and dispatchers. Each gets an
 * entry in the journal, as the engine's own trampolines do.
 */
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

/*
 * The lock covers only the table. An entry can be used after the lock is dropped, because BPF never
 * changes an image while it frees that image.
 */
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

/*
 * BPF calls this once the image's code is in place. Only the image of a struct_ops can have been
 * run before that.
 */
void poketrace_bpf_image_comes(const struct bpf_ksym *ksym)
{
	/*
	 * The callers are past the point where they can fail, and without an entry perf would never
	 * be told of this image.
	 */
	struct image *image = kzalloc_obj(*image, GFP_KERNEL | __GFP_NOFAIL);

	image->journal.start = ksym->start;
	image->journal.size = ksym->end - ksym->start;
	image->journal.name = ksym->name;
	image->journal.symbol_type = PERF_RECORD_KSYMBOL_TYPE_BPF;
	scoped_guard(spinlock, &table_lock)
		hash_add(images, &image->node, ksym->start);
	poketrace_journal_birth(&image->journal);
}

/* BPF also calls this for an image whose code it failed to generate, which has no entry. */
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

/*
 * BPF rewrites the unused half of a dispatcher with bpf_arch_text_copy(), which tells perf nothing.
 * This does the same copy, and sends the text-poke records.
 */
void *poketrace_bpf_text_copy(const struct bpf_ksym *ksym, void *dst, void *src, size_t len)
{
	struct image *image = find_image(ksym);

	guard(mutex)(&poketrace_journal_lock);
	poketrace_journal_rewrite(&image->journal, (unsigned long)dst, src, len);
	return bpf_arch_text_copy(dst, src, len);
}
