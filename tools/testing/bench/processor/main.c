// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a workload on the host's own processor, traced by the objects of a kernel build. It prints
 * the picoseconds that a call takes in the best of many short rounds, and the records that it made.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <x86intrin.h>

#include "linked.h"
#include "process.h"

#define TRIPS		50
#define ROUNDS		400
/* In units of 2^-32. Any rate takes as long to apply. */
#define NS_PER_CYCLE	0x55555555UL
#define CLI		0xfa
#define STI		0xfb
#define NOP		0x90
#define SHORT_JUMP	0xeb
#define EVERY_ACCESS	(PROT_READ | PROT_WRITE | PROT_EXEC)

static _Alignas(2 << 20) unsigned char heap[64 << 20];

void *take_memory(unsigned long bytes)
{
	static unsigned long used;
	void *start = heap + used;

	used += (bytes + 63) & ~63UL;
	return start;
}

/* These have more arguments, which differ from one kernel to the next and do not matter here. */
void *__kmalloc_noprof(size_t size)
{
	return take_memory(size);
}

void *__kmalloc_node_noprof(size_t size)
{
	return take_memory(size);
}

void *__alloc_pages_noprof(unsigned int flags, unsigned int order)
{
	return take_pages(order);
}

void *alloc_pages_node_noprof(int node, unsigned int flags, unsigned int order)
{
	return take_pages(order);
}

/*
 * This flatters stock a little, since the kernel's also reads its factors under a sequence count.
 */
unsigned long sched_clock(void)
{
	return (__uint128_t)__rdtsc() * NS_PER_CYCLE >> 32;
}

void write_branch(void *at, unsigned char opcode, const void *to)
{
	int distance = (char *)to - (char *)at - 5;

	memcpy(at, &opcode, 1);
	memcpy(at + 1, &distance, sizeof(distance));
}

/* As the boot would: NOPs for the static branches that are off, and plain returns. */
static void patch_like_boot(void)
{
	for (struct jump_entry *entry = __start___jump_table; entry < __stop___jump_table;
	     entry++) {
		unsigned char *at = (unsigned char *)&entry->code + entry->code;

		if (!(((long)&entry->key + entry->key) & 2))
			continue;
		if (*at == SHORT_JUMP)
			memcpy(at, "\x66\x90", 2);
		else
			memcpy(at, "\x0f\x1f\x44\x00\x00", 5);
	}
	for (unsigned char *at = __executable_start + 4096; at < etext - 5; at++) {
		int distance;

		memcpy(&distance, at + 1, sizeof(distance));
		if (*at == JUMP_OPCODE && at + 5 + distance == __x86_return_thunk)
			memcpy(at, "\xc3\xcc\xcc\xcc\xcc", 5);
	}
}

/* A process may not mask interrupts, so those instructions become NOPs. */
static void drop_masking(int signal, siginfo_t *info, void *context)
{
	unsigned char *at = (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	if (*at != CLI && *at != STI)
		abort();
	*at = NOP;
}

static long time_round(void)
{
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	for (int i = 0; i < TRIPS; i++)
		trip();
	clock_gettime(CLOCK_MONOTONIC, &to);
	return (to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec;
}

int main(int argc, char **argv)
{
	const struct sigaction on_fault = { .sa_sigaction = drop_masking, .sa_flags = SA_SIGINFO };
	long best = __LONG_MAX__;

	if (argc != 2 || mprotect(__executable_start, etext - __executable_start, EVERY_ACCESS) ||
	    mprotect(heap, sizeof(heap), EVERY_ACCESS) || sigaction(SIGSEGV, &on_fault, NULL))
		return 1;
	madvise(heap, sizeof(heap), MADV_HUGEPAGE);
	page_offset_base = (long)heap;
	vmemmap_base = 1L << 40;
	patch_like_boot();
	start_tracing(argv[1], sites, strcmp(argv[1], "untraced") ? nr_sites : 0);
	for (int round = 0; round < ROUNDS; round++) {
		long took = time_round();

		best = took < best ? took : best;
	}
	printf("%ld %g\n", best * 1000 / TRIPS / nr_sites,
	       (double)count_records() / ROUNDS / TRIPS / nr_sites);
	return 0;
}
