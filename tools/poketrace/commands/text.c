// SPDX-License-Identifier: GPL-2.0
/* poketrace text: the code of a symbol, or at an address, as it stood at one time. */
#include <unistd.h>

#include "text/disassemble.h"
#include "commands.h"

/* For an address that no symbol covers. */
#define DEFAULT_LENGTH	64
#define MAX_LENGTH	(64 << 20)
#define LISTED_MATCHES	8

static bool parse_address(const char *text, uint64_t *addr)
{
	bool has_prefix = !g_ascii_strncasecmp(text, "0x", 2);

	/* Without the prefix it needs all of its digits, since "add" is a name. */
	return (has_prefix || strlen(text) == 16) &&
	       g_ascii_string_to_unsigned(text + 2 * has_prefix, 16, 0, UINT64_MAX - MAX_LENGTH,
					  addr, NULL);
}

static void find_in_region(const struct region *region, const char *name, GArray *found)
{
	for (size_t i = 0; region->symbols && i < region->symbols->len; i++) {
		const struct symbol *symbol = &g_array_index(region->symbols, struct symbol, i);

		if (!strcmp(symbol->name, name))
			g_array_append_val(found, symbol->addr);
	}
	if (is_called(region->name, name))
		g_array_append_val(found, region->start);
}

static void fail_ambiguous(const struct kernel *kernel, const char *name, const GArray *found)
{
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < MIN(found->len, LISTED_MATCHES); i++) {
		struct place place = place_of(kernel, g_array_index(found, uint64_t, i));

		g_string_append_printf(list, "%s0x%lx ", i ? ", " : "", place.addr);
		append_place(list, &place);
	}
	fail("%u symbols are called %s; give an address: %s%s", found->len, name, list->str,
	     found->len > LISTED_MATCHES ? ", ..." : "");
}

/* [MODULE:]NAME[+OFFSET], or with " [MODULE]" at the end, as history prints it. */
static uint64_t find_symbol(const struct replay *replay, const char *text)
{
	g_autoptr(GRegex) pattern =
		g_regex_new("^(?:([^:]+):)?([^+ ]+)(?:\\+(0x[0-9a-f]+|[0-9]+))?(?: *\\[(.+)\\])?$",
			    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint64_t));
	g_autofree char *before = NULL, *name = NULL, *offset = NULL, *after = NULL;
	g_autoptr(GMatchInfo) match = NULL;
	const struct region *region;
	const char *module;

	if (!g_regex_match(pattern, text, 0, &match))
		fail("'%s' is neither a symbol nor an address", text);
	before = g_match_info_fetch(match, 1);
	name = g_match_info_fetch(match, 2);
	offset = g_match_info_fetch(match, 3);
	after = g_match_info_fetch(match, 4);
	module = after && *after ? after : before;

	for_each_region(region, replay->kernel) {
		if (!*module || !g_strcmp0(region->module, module))
			find_in_region(region, name, found);
	}
	if (!found->len)
		fail("%s%sthere is no symbol %s at that time%s", replay->damage ?: "",
		     replay->damage ? "; " : "", text,
		     replay->has_symbols ? "" : "; without a base image, older code has no names");
	if (found->len > 1)
		fail_ambiguous(replay->kernel, name, found);
	if (offset && g_ascii_strtoull(offset, NULL, 0) > MAX_LENGTH)
		fail("an offset is at most %d", MAX_LENGTH);
	return g_array_index(found, uint64_t, 0) + (offset ? g_ascii_strtoull(offset, NULL, 0) : 0);
}

static void print_line(bool json, const struct code *code, const char *instruction)
{
	g_autoptr(GString) bytes = g_string_new(NULL);

	if (json) {
		print_item(json_pack("{s:o, s:I, s:o, s:o}", "address", json_address(code->addr),
				     "size", (json_int_t)code->len,
				     "bytes", json_bytes(code->bytes, code->len),
				     "instruction", json_text(instruction)));
		return;
	}
	if (!code->bytes) {
		fprintf(out, "  %lx  (%zu bytes that are not known)\n", code->addr, code->len);
		return;
	}
	for (size_t i = 0; i < code->len; i++)
		g_string_append_printf(bytes, "%02x ", code->bytes[i]);
	fprintf(out, "  %lx  ", code->addr);
	print_text(bytes->str, DIM, 24);
	putc(' ', out);
	print_text(instruction, PLAIN, 0);
	putc('\n', out);
}

static void print_code(const struct kernel *kernel, uint64_t addr, uint64_t end, bool json)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct code code = { .addr = addr };
	uint8_t bytes[16];

	for (; code.addr < end && !ferror(out); code.addr += code.len) {
		code.len = memory_read(kernel->memory, code.addr, bytes, sizeof(bytes));
		code.bytes = code.len ? bytes : NULL;
		if (code.len)
			code.len = append_instruction(g_string_truncate(text, 0), kernel, &code);
		else
			code.len = memory_gap(kernel->memory, code.addr, end - code.addr);
		print_line(json, &code, code.bytes ? text->str : NULL);
	}
}

static void print_raw(const struct memory *memory, uint64_t addr, size_t len)
{
	g_autofree uint8_t *bytes = g_malloc(len);
	size_t known = memory_read(memory, addr, bytes, len);

	if (known < len)
		fail("the byte at 0x%lx is not known at that time", addr + known);
	begin_output(false);
	fwrite(bytes, 1, len, out);
}

static void print_disassembly(const struct kernel *kernel, const struct place *place, size_t len,
			      bool json)
{
	g_autoptr(GString) title = g_string_new(NULL);

	begin_output(json);
	if (json) {
		print_member("symbol", json_text(place->symbol));
		print_member("offset", json_integer(place->offset));
		print_member("module", json_text(place->region ? place->region->module : NULL));
		begin_list("code");
	} else {
		append_place(title, place);
		print_text(title->str, YELLOW, 0);
		fputs(":\n", out);
	}
	print_code(kernel, place->addr, place->addr + len, json);
	if (json)
		end_list();
}

enum status run_text(const struct options *options, struct replay *replay)
{
	const struct memory *memory = replay->kernel->memory;
	char *wanted = g_strstrip(options->operands[1]);
	struct place place;
	uint64_t addr;
	size_t len;

	if (options->raw && options->json)
		fail("--raw and --json exclude each other; JSON has the bytes too");
	if (options->raw && isatty(STDOUT_FILENO))
		fail("--raw does not write to a terminal");
	if (options->length != -1 && (options->length < 1 || options->length > MAX_LENGTH))
		fail("--length is from 1 to %d", MAX_LENGTH);
	advance_to(replay, parse_time(replay, options->at, UINT64_MAX));
	if (!parse_address(wanted, &addr))
		addr = find_symbol(replay, wanted);

	place = place_of(replay->kernel, addr);
	len = place.symbol ? MIN(place.end - addr, MAX_LENGTH) : DEFAULT_LENGTH;
	if (options->length > 0)
		len = options->length;
	if (memory_gap(memory, addr, len) == len) {
		begin_output(options->json);
		note("the code at 0x%lx is not known at that time", addr);
		return end_replay(replay, STATUS_NO);
	}
	if (options->raw)
		print_raw(memory, addr, len);
	else
		print_disassembly(replay->kernel, &place, len, options->json);
	return end_replay(replay, STATUS_OK);
}
