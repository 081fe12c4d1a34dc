// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that stands in for Intel PT. Between one run of stamp and the next, it writes the
 * packets for the kernel instructions that run, to FOLDER/0, FOLDER/1 and so on for each CPU. Its
 * argument is folder=FOLDER. It knows nothing of perf's records.
 *
 * It needs -icount, which has one thread, and QEMU 9 or later, which lets it read registers.
 * The packets are described in volume 3 of Intel's manual.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "stamps.h"

#define MAX_CPUS	8
/* A packet has room for six outcomes of branches, behind a bit that marks their start. */
#define NO_OUTCOMES	1
#define FULL_OUTCOMES	(1 << 6)

enum packet { TRACE_STOPS = 0x01, TARGET = 0x0d, TRACE_STARTS = 0x11, TIME = 0x19, SOURCE = 0x1d };

/* How the next instruction follows from one. */
enum flow { FALLS_THROUGH, READS_TIME, MAY_JUMP, JUMPS, GOES_ANYWHERE, TRAPS };

struct insn {
	uint64_t addr;
	uint64_t next;
	uint64_t target;
	enum flow flow;
};

struct stream {
	FILE *file;
	/* The instruction that ran last, or NULL if that was not the kernel's. */
	const struct insn *last;
	unsigned int outcomes;
	uint64_t time;
};

int qemu_plugin_version = PLUGIN_VERSION;

static struct stream streams[MAX_CPUS];
static const char *folder;
static unsigned int nr_stamps;
/* What RDTSC last gave the kernel, on any CPU. perf's records are stamped with such a reading. */
static uint64_t now;

static void write_outcomes(struct stream *stream)
{
	if (stream->outcomes != NO_OUTCOMES)
		putc_unlocked(stream->outcomes << 1, stream->file);
	stream->outcomes = NO_OUTCOMES;
}

static void write_packet(struct stream *stream, uint8_t type, uint64_t value, size_t size)
{
	write_outcomes(stream);
	putc_unlocked(type, stream->file);
	fwrite_unlocked(&value, size, 1, stream->file);
}

/* The top bits of the type say that six bytes follow, which the reader extends by their sign. */
static void write_address(struct stream *stream, enum packet type, uint64_t addr)
{
	write_packet(stream, type | 3 << 5, addr, 6);
}

static void write_arrival(struct stream *stream, const struct insn *insn)
{
	if (insn)
		write_address(stream, stream->last ? TARGET : TRACE_STARTS, insn->addr);
	else
		write_packet(stream, TRACE_STOPS, 0, 0);
}

/* A stream starts with a pattern to synchronise on, the time, and that the code is 64-bit. */
static void open_stream(struct stream *stream)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%td", folder, stream - streams);
	stream->file = fopen(path, "w");
	if (!stream->file)
		err(1, "%s", path);
	stream->outcomes = NO_OUTCOMES;
	for (int i = 0; i < 8; i++)
		write_packet(stream, 0x02, 0x82, 1);
	write_packet(stream, TIME, now, 7);
	write_packet(stream, 0x99, 0x01, 1);
	write_packet(stream, 0x02, 0x23, 1);
}

/* Could a decoder tell from @last alone that @addr is next? With REP, it runs again and again. */
static bool is_implied(const struct insn *last, uint64_t addr)
{
	if (last->flow == JUMPS)
		return addr == last->target;
	return last->flow <= READS_TIME && (addr == last->next || addr == last->addr);
}

static void write_step(struct stream *stream, const struct insn *insn)
{
	const struct insn *last = stream->last;
	uint64_t addr = insn ? insn->addr : 0;

	if (!last || last->flow == GOES_ANYWHERE) {
		write_arrival(stream, insn);
	} else if (last->flow == MAY_JUMP && (addr == last->next || addr == last->target)) {
		stream->outcomes = stream->outcomes << 1 | (addr == last->target);
		if (stream->outcomes >= FULL_OUTCOMES)
			write_outcomes(stream);
	} else if (!is_implied(last, addr)) {
		/* An interrupt or an exception. We cannot tell if @last had finished, and say not. */
		write_address(stream, SOURCE, last->addr);
		write_arrival(stream, insn);
	}
}

static void insn_runs(unsigned int cpu, void *insn)
{
	struct stream *stream = &streams[cpu];

	if (now && (insn || stream->last)) {
		if (!stream->file)
			open_stream(stream);
		write_step(stream, insn);
		if (stream->time != now)
			write_packet(stream, TIME, now, 7);
		stream->time = now;
		stream->last = insn;
	}
}

static uint64_t low_half_of(const char *name)
{
	static struct glib_array *registers, *bytes;
	const struct qemu_register *found;

	if (!registers) {
		registers = qemu_plugin_get_registers();
		bytes = g_byte_array_new();
	}
	for (found = registers->data; strcmp(found->name, name);)
		found++;
	bytes->len = 0;
	qemu_plugin_read_register(found->handle, bytes);
	return *(uint32_t *)bytes->data;
}

/* The RDTSC that ran last on each CPU, until the next block starts. */
static const struct insn *reading[MAX_CPUS];

static void time_is_read(unsigned int cpu, void *insn)
{
	reading[cpu] = insn;
}

/* Under -icount RDTSC ends its block, so the next one finds the result in the registers. */
static void block_runs(unsigned int cpu, void *data)
{
	const struct insn *first = data;

	if (reading[cpu] && reading[cpu]->next == first->addr)
		now = low_half_of("rdx") << 32 | low_half_of("rax");
	reading[cpu] = NULL;
	insn_runs(cpu, data);
}

static enum flow flow_of(const uint8_t *opcode)
{
	switch (*opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return MAY_JUMP;
	case 0xe8 ... 0xe9:
	case 0xeb:
		return JUMPS;
	case 0xc2 ... 0xc3:
	case 0xca ... 0xcb:
	case 0xcf:
		return GOES_ANYWHERE;
	case 0xcc ... 0xcd:
	case 0xf1:
		return TRAPS;
	case 0xff:
		/* Its operations 2 to 5 are the indirect calls and jumps. */
		return (opcode[1] >> 3 & 7) - 2U < 4 ? GOES_ANYWHERE : FALLS_THROUGH;
	case 0x0f:
		if (opcode[1] >> 4 == 8)
			return MAY_JUMP;
		/* SYSRET and SYSEXIT; RDTSC and RDTSCP. */
		if (opcode[1] == 0x07 || opcode[1] == 0x35)
			return GOES_ANYWHERE;
		if (opcode[1] == 0x31 || (opcode[1] == 0x01 && opcode[2] == 0xf9))
			return READS_TIME;
	}
	return FALLS_THROUGH;
}

static bool is_prefix(uint8_t byte)
{
	return byte >> 4 == 4 || (byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte));
}

static struct insn *describe(const struct qemu_plugin_insn *theirs)
{
	uint8_t bytes[LONGEST_INSN + 2] = {}, *opcode = bytes;
	const uint8_t *end = bytes + read_insn(theirs, bytes);
	struct insn *insn = calloc(1, sizeof(*insn));
	int32_t distance = (int8_t)end[-1];

	while (is_prefix(*opcode))
		opcode++;
	if (end - opcode > 4)
		memcpy(&distance, end - sizeof(distance), sizeof(distance));
	insn->addr = qemu_plugin_insn_vaddr(theirs);
	insn->next = insn->addr + (end - bytes);
	insn->target = insn->next + distance;
	insn->flow = flow_of(opcode);
	return insn;
}

static void watch_kernel_block(struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *theirs = qemu_plugin_tb_get_insn(block, i);
		struct insn *insn = describe(theirs);

		qemu_plugin_register_vcpu_insn_exec_cb(theirs, i ? insn_runs : block_runs,
						       i ? 0 : READS_REGISTERS, insn);
		if (insn->flow == READS_TIME)
			qemu_plugin_register_vcpu_insn_exec_cb(theirs, time_is_read, 0, insn);
	}
}

static void finish(uint64_t id)
{
	for (struct stream *stream = streams; stream < streams + MAX_CPUS; stream++) {
		if (!stream->file)
			continue;
		if (stream->last) {
			write_address(stream, SOURCE, stream->last->addr);
			write_arrival(stream, NULL);
		}
		fclose(stream->file);
	}
}

static void watch(uint64_t id);

/* After a reset, QEMU translates the same stamp again. */
static bool is_new_stamp(const struct qemu_plugin_tb *block)
{
	uint64_t time = time_in(block, true);
	static uint64_t last;

	if (time <= last)
		return false;
	last = time;
	return true;
}

/* stamp runs two stamps each time. A reset drops all translations, and this hook. */
static void translate(uint64_t id, struct qemu_plugin_tb *block)
{
	bool is_kernel = qemu_plugin_tb_vaddr(block) >> 63;

	if (!is_kernel && is_new_stamp(block) && ++nr_stamps % 2)
		qemu_plugin_reset(id, nr_stamps == 1 ? watch : finish);
	else if (nr_stamps && is_kernel)
		watch_kernel_block(block);
	else if (nr_stamps)
		qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, 0), insn_runs,
						       0, NULL);
}

static void watch(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(*argv, "folder=", 7))
		return -1;
	folder = strdup(*argv + 7);
	watch(id);
	return 0;
}
