// SPDX-License-Identifier: GPL-2.0
/*
 * stamp: shows the time to QEMU's plugins, by running new code that has it as immediates.
 * It does so twice. Whatever QEMU translated before the first is older than the second's time.
 */
#include <sys/mman.h>

#include "stamp.h"
#include "util.h"

#ifdef __x86_64__
#define LOAD(value)	(STAMP_X86_OPCODE | (uint32_t)(value) << 16)
#define RETURN		0xc3
#else
#define LOAD(value)	(STAMP_POWERPC_OPCODE << 16 | (uint16_t)(value))
#define RETURN		0x4e800020
#endif

static void stamp(void)
{
	uint32_t *code = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint64_t numbers[] = { STAMP_MAGIC, now_ns() };

	if (code == MAP_FAILED)
		err(1, "mmap");
	for (int i = 0; i < STAMP_LOADS; i++)
		code[i] = LOAD(numbers[i / 4] >> i % 4 * 16);
	code[STAMP_LOADS] = RETURN;
	__builtin___clear_cache((char *)code, (char *)(code + STAMP_LOADS + 1));
	((void (*)(void))code)();
}

int main(void)
{
	stamp();
	stamp();
	return 0;
}
