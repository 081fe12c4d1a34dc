// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "common/bytes.h"
#include "arch.h"

enum { INT3 = 0xcc, CALL = 0xe8, JMP = 0xe9, SHORT_JMP = 0xeb, SEGMENT_CS = 0x2e };

#define ENDBR_SIZE 4

static bool is_nop(const struct code *code)
{
	return (code->len == 5 && !memcmp(code->bytes, "\x0f\x1f\x44\x00", 5)) ||
	       (code->len == 2 && !memcmp(code->bytes, "\x66\x90", 2));
}

static bool is_call(const struct code *code)
{
	return code->len == 5 && *code->bytes == CALL;
}

static bool is_pointer(const struct code *code)
{
	return false;
}

static uint64_t target(const struct code *code)
{
	const uint8_t *bytes = code->bytes;
	uint64_t next = code->addr + code->len;
	size_t len = code->len;

	if (len == 6 && *bytes == SEGMENT_CS) {
		bytes++;
		len--;
	}
	if (len == 2 && (*bytes == SHORT_JMP || (*bytes & 0xf0) == 0x70))
		return next + (int8_t)bytes[1];
	if ((len == 5 && (*bytes == CALL || *bytes == JMP)) ||
	    (len == 6 && *bytes == 0x0f && (bytes[1] & 0xf0) == 0x80))
		return next + (int32_t)get32(bytes + len - 4);
	return 0;
}

static uint64_t destination(const struct kernel *kernel, uint64_t addr)
{
	return addr;
}

static bool leads_to(const struct kernel *kernel, const struct code *code, enum kind kind)
{
	const struct region *region = target(code) ? region_in(kernel, target(code), 1) : NULL;

	return region && region->kind == kind;
}

static bool is_kprobe(const struct kernel *kernel, const struct code *code)
{
	return *code->bytes == INT3 || leads_to(kernel, code, KIND_KPROBE);
}

/* A site can also jump, to a direct ops' target. A jump label stays inside its own text. */
static bool is_site(const struct kernel *kernel, const struct place *place, const struct code *code)
{
	bool at_entry = place->symbol && (!place->offset || place->offset == ENDBR_SIZE);

	if (leads_to(kernel, code, KIND_TRAMPOLINE))
		return true;
	if (!at_entry || code->len != 5 || !target(code))
		return false;
	return is_call(code) || region_in(kernel, target(code), 1) != place->region;
}

static enum kind kind(const struct kernel *kernel, const struct place *place,
		      const struct code *old, const struct code *new)
{
	const struct code *other = is_nop(old) ? new : old;

	if (is_kprobe(kernel, old) || is_kprobe(kernel, new))
		return KIND_KPROBE;
	if (is_site(kernel, place, old) || is_site(kernel, place, new))
		return KIND_SITE;
	if ((is_nop(old) || is_nop(new)) && target(other) && !is_call(other))
		return KIND_JUMP_LABEL;
	/* Without symbols, a call could be either. */
	if (!place->symbol || place->symbol == place->region->name)
		return KIND_OTHER;
	return target(old) || target(new) ? KIND_STATIC_CALL : KIND_OTHER;
}

const struct arch x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.page_size = 4096,
	.alignment = 1,
	.passing_byte = INT3,
	.is_nop = is_nop,
	.is_call = is_call,
	.is_pointer = is_pointer,
	.is_kprobe = is_kprobe,
	.target = target,
	.destination = destination,
	.kind = kind,
};
