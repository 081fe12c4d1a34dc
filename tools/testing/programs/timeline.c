// SPDX-License-Identifier: GPL-2.0
/*
 * timeline KALLSYMS SYMBOLS POKES: tells one trampoline's life from perf's output.
 * SYMBOLS has the KSYMBOL lines of perf script --dump-raw-trace, and POKES the
 * output of perf script --show-text-poke-events --ns.
 */
#include "symbols.h"

#define MAX_BYTES 4096

struct bytes {
	uint8_t at[MAX_BYTES];
	unsigned int len;
};

static struct {
	uint64_t start;
	struct bytes code;
} trampoline;

static uint64_t first_time;

static void stamp(uint64_t time)
{
	first_time = first_time ?: time;
	printf("%8.3f ms  ", (time - first_time) / 1e6);
}

static uint64_t hex_after(const char *line, const char *label)
{
	const char *found = strstr(line, label);

	if (!found)
		errx(1, "no '%s' in: %s", label, line);
	return strtoull(found + strlen(label), NULL, 16);
}

/* Prints the KSYMBOL records that are older than @limit. */
static void print_symbols_before(FILE *file, uint64_t limit)
{
	char line[512];
	uint64_t time;

	for (long at = ftell(file); fgets(line, sizeof(line), file); at = ftell(file)) {
		if (!strstr(line, "name ftrace_trampoline"))
			continue;
		if (sscanf(line, "%*d %lu", &time) != 1)
			errx(1, "no time in: %s", line);
		if (time > limit) {
			fseek(file, at, SEEK_SET);
			return;
		}
		stamp(time);
		trampoline.start = hex_after(line, " addr ");
		printf("KSYMBOL    %s ftrace_trampoline at %lx\n",
		       hex_after(line, " flags ") ? "unregister" : "register", trampoline.start);
	}
}

static void read_bytes(FILE *file, struct bytes *bytes, unsigned int len)
{
	char line[256], *next, *end;

	if (len > MAX_BYTES)
		errx(1, "a record has %u bytes", len);
	for (bytes->len = 0; bytes->len < len && fgets(line, sizeof(line), file);) {
		for (next = strchr(line, ':') + 1;; next = end) {
			unsigned long byte = strtoul(next, &end, 16);

			if (end == next)
				break;
			bytes->at[bytes->len++] = byte;
		}
	}
}

static bool in_trampoline(uint64_t addr)
{
	return addr - trampoline.start < trampoline.code.len;
}

/* On powerpc, one of these lies between a site and its trampoline. */
static bool is_on_the_way(uint64_t addr)
{
	const char *name = symbol_at(addr)->name;

	return strstr(name, "veneers") || strstr(name, "ool_stub");
}

/* A branch to a stub counts as a call. */
static uint64_t target_of(uint64_t addr, const uint8_t *insn)
{
	uint64_t stub = branch_target(addr, insn);

	return stub && is_on_the_way(stub) ? stub : call_target(addr, insn);
}

static const char *callee(uint64_t addr, const uint8_t *insn)
{
	uint64_t target = target_of(addr, insn);

#ifdef __powerpc64__
	/* Inside a trampoline, a call leads to "ld r12,literal(r12)", or to "blr" once closed. */
	if (in_trampoline(addr)) {
		uint32_t stub;

		memcpy(&stub, trampoline.code.at + (target - trampoline.start), sizeof(stub));
		if (stub == 0x4e800020)
			return "nothing";
		memcpy(&target, trampoline.code.at + (stub & 0xffff), sizeof(target));
	}
#endif
	return in_trampoline(target) ? "trampoline" : symbol_at(target)->name;
}

static void print_poke(uint64_t addr, const struct bytes *old, const struct bytes *new)
{
	const char *place = symbol_at(addr)->name;

	printf("TEXT_POKE  ");
	if (!old->len) {
		trampoline.code = *new;
		printf("NULL -> trampoline, %u bytes\n", new->len);
	} else if (!new->len) {
		printf("trampoline -> NULL, %u bytes, %s\n", old->len,
		       memcmp(old->at, trampoline.code.at, old->len) ? "CHANGED UNRECORDED" :
								       "as last recorded");
	} else if (in_trampoline(addr)) {
		printf("trampoline+%#lx: CALL -> CALL (%s -> %s)\n", addr - trampoline.start,
		       callee(addr, old->at), callee(addr, new->at));
		memcpy(trampoline.code.at + (addr - trampoline.start), new->at, new->len);
	} else if (new->len > SITE_BYTES) {
		printf("%s: %u bytes\n", place, new->len);
	} else if (target_of(addr, new->at)) {
		printf("%s: %s -> CALL %s\n", place, target_of(addr, old->at) ? "CALL" : "NOP",
		       callee(addr, new->at));
	} else {
		printf("%s: CALL -> NOP\n", place);
	}
}

/* Tracers also switch jump labels and static calls, which are not this story. */
static bool concerns_trampoline(uint64_t addr, const struct bytes *old, const struct bytes *new)
{
	const struct bytes *site = target_of(addr, old->at) ? old : new;
	uint64_t target = site->len == SITE_BYTES ? target_of(addr, site->at) : 0;

	if (!old->len || in_trampoline(addr) || is_on_the_way(addr))
		return true;
	return target && (in_trampoline(target) || is_on_the_way(target));
}

int main(int argc, char **argv)
{
	static struct bytes old, new;
	FILE *ksymbols, *pokes;
	char line[1024], *record;

	if (argc != 4)
		errx(2, "usage: timeline KALLSYMS SYMBOLS POKES");
	load_symbols(argv[1]);
	ksymbols = open_text(argv[2]);
	pokes = open_text(argv[3]);

	while (fgets(line, sizeof(line), pokes)) {
		unsigned int old_len, new_len;
		uint64_t seconds, time, addr;

		record = strstr(line, "PERF_RECORD_TEXT_POKE");
		if (!record)
			continue;
		addr = hex_after(record, "POKE ");
		record = strstr(record, "old len");
		if (sscanf(line, "%*[^]]] %lu.%lu", &seconds, &time) != 2 ||
		    sscanf(record, "old len %u new len %u", &old_len, &new_len) != 2)
			errx(1, "cannot read: %s", line);
		time += seconds * 1000000000;
		read_bytes(pokes, &old, old_len);
		read_bytes(pokes, &new, new_len);

		print_symbols_before(ksymbols, time);
		if (concerns_trampoline(addr, &old, &new)) {
			stamp(time);
			print_poke(addr, &old, &new);
		}
	}
	print_symbols_before(ksymbols, UINT64_MAX);
	return 0;
}
