// SPDX-License-Identifier: GPL-2.0
/* Documentation/powerpc.rst describes the stubs and the veneers that this looks through. */
#include <elf.h>

#include "common/bytes.h"
#include "arch.h"

#define NOP		0x60000000
#define TRAP		0x7fe00008
#define BLR		0x4e800020
#define MFLR_R0		0x7c0802a6
#define MTCTR_R12	0x7d8903a6
#define SLDI_R12_32	0x798c07c6

/* The upper halves of instructions with an immediate. */
enum { LBZ_R11_R13 = 0x896d, LD_R12_R12 = 0xe98c };
enum { LIS_R12 = 0x3d80, ORI_R12 = 0x618c, ORIS_R12 = 0x658c };

enum { OPCODE_BC = 16, OPCODE_B = 18, ABSOLUTE = 2, LINK = 1 };

/* Before an out-of-line stub's code lie the address after its site, and its target. */
enum { STUB_RESUME = -16, STUB_TARGET = -8 };

/* Set in a stub's target if that is a direct call's. */
#define DIRECT_MARK 1
#define LONGEST_VENEER 16

static uint32_t instruction(const struct code *code)
{
	return code->len == 4 ? get32(code->bytes) : 0;
}

static bool is_nop(const struct code *code)
{
	return instruction(code) == NOP;
}

static bool is_call(const struct code *code)
{
	return instruction(code) >> 26 == OPCODE_B && instruction(code) & LINK;
}

static bool is_pointer(const struct code *code)
{
	return code->len == 8 && code->addr % 8 == 0 &&
	       (!get64(code->bytes) || get64(code->bytes) >> 56 == 0xc0);
}

static uint64_t target(const struct code *code)
{
	uint32_t word = instruction(code);

	if (is_pointer(code))
		return get64(code->bytes) & ~DIRECT_MARK;
	if (word & ABSOLUTE)
		return 0;
	if (word >> 26 == OPCODE_B)
		return code->addr + ((int32_t)((word & ~3) << 6) >> 6);
	return word >> 26 == OPCODE_BC ? code->addr + (int16_t)(word & ~3) : 0;
}

static const char *branch_name(const struct code *code)
{
	const struct code first = { code->addr, code->bytes, MIN(code->len, 4) };

	if (instruction(&first) >> 26 != OPCODE_B || !target(&first))
		return NULL;
	return is_call(&first) ? "bl" : "b";
}

/* Zero if it is not known. */
static uint64_t read_number(const struct kernel *kernel, uint64_t addr, size_t size)
{
	uint8_t bytes[8] = {};

	return memory_read(kernel->memory, addr, bytes, size) == size ? get64(bytes) : 0;
}

static uint64_t site_of(const struct kernel *kernel, uint64_t pointer)
{
	uint64_t resume = read_number(kernel, pointer - STUB_TARGET + STUB_RESUME, 8);

	return resume >> 56 == 0xc0 ? resume - 4 : 0;
}

/* Without a base image, all that is known of a stub is the target that was poked. */
static bool is_stub(const struct kernel *kernel, uint64_t addr)
{
	uint32_t first = read_number(kernel, addr, 4);

	if (!first)
		return read_number(kernel, addr + STUB_TARGET, 8) >> 56 == 0xc0;
	return first == MFLR_R0 && site_of(kernel, addr + STUB_TARGET) &&
	       read_number(kernel, addr + 12, 4) >> 26 == OPCODE_B;
}

/* A veneer builds its trampoline's address in r12. Returns @addr if it is no veneer. */
static uint64_t through_veneer(const struct kernel *kernel, uint64_t addr)
{
	uint64_t r12 = 0;

	for (int i = 0; i < LONGEST_VENEER; i++) {
		uint32_t word = read_number(kernel, addr + 4 * i, 4);

		if (word == MTCTR_R12)
			return r12 ?: addr;
		if (word == SLDI_R12_32)
			r12 <<= 32;
		else if (word >> 16 == LIS_R12)
			r12 = word << 16;
		else if (word >> 16 == ORIS_R12)
			r12 |= word << 16;
		else if (word >> 16 == ORI_R12)
			r12 |= word & 0xffff;
	}
	return addr;
}

static uint64_t destination(const struct kernel *kernel, uint64_t addr)
{
	const struct region *region = region_in(kernel, addr, 1);
	uint32_t first = read_number(kernel, addr, 4);

	/* A trampoline calls its own stubs: one that loads the callback, or one that returns. */
	if (region && region->kind == KIND_TRAMPOLINE) {
		if (first >> 16 == LD_R12_R12)
			return read_number(kernel, region->start + (first & 0xffff), 8) ?: addr;
		return first == BLR ? 0 : addr;
	}
	if (is_stub(kernel, addr))
		return read_number(kernel, addr + STUB_TARGET, 8) & ~DIRECT_MARK ?: addr;
	return first >> 16 == LBZ_R11_R13 ? through_veneer(kernel, addr) : addr;
}

static bool is_slot(struct place place)
{
	return is_called(place.symbol, "optinsn_slot");
}

static bool enters_kprobe(const struct kernel *kernel, const struct code *code)
{
	return (code->len >= 4 && get32(code->bytes) == TRAP) ||
	       (target(code) && is_slot(place_of(kernel, target(code))));
}

static bool is_kprobe(const struct kernel *kernel, const struct code *code)
{
	return enters_kprobe(kernel, code) || is_slot(place_of(kernel, code->addr));
}

static bool is_site(const struct kernel *kernel, const struct code *code)
{
	return is_call(code) || is_pointer(code) || (target(code) && is_stub(kernel, target(code)));
}

static enum kind kind(const struct kernel *kernel, const struct place *place,
		      const struct code *old, const struct code *new)
{
	/* An unused veneer is full of traps too. Only the engine writes so much at once. */
	if (new->len > 8)
		return KIND_SITE;
	if (is_slot(*place) || enters_kprobe(kernel, old) || enters_kprobe(kernel, new))
		return KIND_KPROBE;
	if (is_site(kernel, old) || is_site(kernel, new))
		return KIND_SITE;
	return (is_nop(old) && target(new)) || (is_nop(new) && target(old)) ? KIND_JUMP_LABEL :
									      KIND_OTHER;
}

const struct arch ppc64le = {
	.name = "ppc64le",
	.elf_machine = EM_PPC64,
	/* The second version of the ABI. */
	.elf_flags = 2,
	.page_size = 65536,
	.alignment = 4,
	.is_nop = is_nop,
	.is_call = is_call,
	.is_pointer = is_pointer,
	.is_kprobe = is_kprobe,
	.branch_name = branch_name,
	.target = target,
	.destination = destination,
	.site_of = site_of,
	.kind = kind,
};
