// SPDX-License-Identifier: GPL-2.0
/*
 * Ends the program with a message when memory runs out.
 *
 * Left to themselves, GLib aborts, Jansson drops a value from the result, and zstd makes the
 * recording look damaged. GLib cannot be given an allocator, so these stand in for the C
 * library's functions, for every library at once.
 */
#include <malloc.h>
#include <stdlib.h>

#include "output.h"

#ifdef __GLIBC__

/* glibc exports its own functions under these names too, and no header declares them. */
typeof(malloc) __libc_malloc;
typeof(calloc) __libc_calloc;
typeof(realloc) __libc_realloc;

static void *checked(void *memory, size_t size)
{
	if (!memory && size)
		fail_without_memory();
	return memory;
}

void *malloc(size_t size)
{
	return checked(__libc_malloc(size), size);
}

void *calloc(size_t count, size_t size)
{
	return checked(__libc_calloc(count, size), size);
}

void *realloc(void *memory, size_t size)
{
	return checked(__libc_realloc(memory, size), size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
	*memory = checked(memalign(alignment, size), size);
	return 0;
}

#endif
