// SPDX-License-Identifier: GPL-2.0
#include <capstone/capstone.h>
#include <elf.h>

#include "common/output.h"
#include "disassemble.h"

#define LONGEST_INSTRUCTION 15

struct decoded {
	size_t len;
	const char *mnemonic;
	const char *operands;
};

static csh open_capstone(const struct arch *arch)
{
	bool is_x86 = arch->elf_machine == EM_X86_64;
	csh handle;

	if (cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_PPC, CS_MODE_64 | CS_MODE_LITTLE_ENDIAN, &handle))
		fail("this build of Capstone cannot disassemble %s", arch->name);
	/* As objdump and the kernel's source have it. */
	if (is_x86)
		cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return handle;
}

/* Its strings last until the next call. A length of zero means that it is no instruction. */
static struct decoded decode(const struct arch *arch, const struct code *code)
{
	static const struct arch *opened;
	static cs_insn *insn;
	static csh handle;
	const char *branch = arch->branch_name ? arch->branch_name(code) : NULL;
	struct code rest = *code;

	/* Most changes are such a branch. Capstone is slow, and its operand gets replaced. */
	if (branch)
		return (struct decoded) { arch->alignment, branch, "target" };
	if (opened != arch) {
		if (opened) {
			cs_free(insn, 1);
			cs_close(&handle);
		}
		handle = open_capstone(arch);
		insn = cs_malloc(handle);
		opened = arch;
	}
	if (!cs_disasm_iter(handle, &rest.bytes, &rest.len, &rest.addr, insn))
		return (struct decoded) {};
	return (struct decoded) { insn->size, insn->mnemonic, insn->op_str };
}

static void append_address(GString *text, const struct kernel *kernel, uint64_t addr)
{
	struct place place = place_of(kernel, addr);

	append_place(text, &place);
}

static void append_address_or_nothing(GString *text, const struct kernel *kernel, uint64_t addr)
{
	if (addr)
		append_address(text, kernel, addr);
	else
		g_string_append(text, "nothing");
}

void append_destination(GString *text, const struct kernel *kernel, uint64_t target)
{
	append_address_or_nothing(text, kernel, kernel->arch->destination(kernel, target));
}

static void append_target(GString *text, const struct kernel *kernel, uint64_t target)
{
	uint64_t destination = kernel->arch->destination(kernel, target);

	append_address(text, kernel, target);
	if (destination != target) {
		g_string_append(text, " (to ");
		append_address_or_nothing(text, kernel, destination);
		g_string_append_c(text, ')');
	}
}

static size_t append_data(GString *text, const struct arch *arch, const struct code *code)
{
	size_t len = MIN(code->len, arch->alignment);

	for (size_t i = 0; i < len; i++)
		g_string_append_printf(text, "%s0x%02x", i ? ", " : ".byte ", code->bytes[i]);
	return len;
}

size_t append_instruction(GString *text, const struct kernel *kernel, const struct code *code)
{
	struct decoded decoded = decode(kernel->arch, code);
	const char *comma;
	uint64_t target;

	if (!decoded.len)
		return append_data(text, kernel->arch, code);
	g_string_append(text, decoded.mnemonic);
	if (*decoded.operands)
		g_string_append_c(text, ' ');
	target = kernel->arch->target(&(struct code) { code->addr, code->bytes, decoded.len });
	if (!target) {
		g_string_append(text, decoded.operands);
		return decoded.len;
	}
	/* The target is the last operand. */
	comma = strrchr(decoded.operands, ' ');
	if (comma)
		g_string_append_len(text, decoded.operands, comma + 1 - decoded.operands);
	append_target(text, kernel, target);
	return decoded.len;
}

void append_instructions(GString *text, const struct kernel *kernel, const struct code *code,
			 const char *separator)
{
	if (kernel->arch->is_nop(code)) {
		g_string_append(text, "nop");
		return;
	}
	if (kernel->arch->is_pointer(code)) {
		g_string_append(text, ".quad ");
		append_address(text, kernel, kernel->arch->target(code));
		return;
	}
	for (size_t done = 0; done < code->len;) {
		uint8_t bytes[LONGEST_INSTRUCTION];
		struct code next = { code->addr + done, bytes,
				     MIN(code->len - done, sizeof(bytes)) };

		/* A breakpoint takes the place of only the first byte of an instruction. */
		memcpy(bytes, code->bytes + done, next.len);
		next.len += memory_read(kernel->memory, next.addr + next.len, bytes + next.len,
					sizeof(bytes) - next.len);
		if (done)
			g_string_append(text, separator);
		done += append_instruction(text, kernel, &next);
	}
}

void append_callees(GString *text, const struct kernel *kernel, const struct code *code)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const struct arch *arch = kernel->arch;
	struct code next = {};

	for (size_t done = 0; done < code->len; done += next.len ?: arch->alignment) {
		next = (struct code) { code->addr + done, code->bytes + done, code->len - done };
		next.len = decode(arch, &next).len;
		if (!arch->is_call(&next) ||
		    !g_hash_table_add(seen, GSIZE_TO_POINTER(arch->target(&next))))
			continue;
		if (g_hash_table_size(seen) > 1)
			g_string_append(text, ", ");
		append_destination(text, kernel, arch->target(&next));
	}
}
