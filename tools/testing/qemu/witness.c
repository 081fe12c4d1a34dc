// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that logs the address and the bytes of each kernel instruction as it is
 * translated, from the first stamp on, and each stamp's time. Its argument is log=FILE.
 * It needs -icount, which has one thread.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "stamps.h"

int qemu_plugin_version = PLUGIN_VERSION;

static bool is_x86, has_begun;
static FILE *log_file;

static void log_block(const struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		const struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
		uint8_t bytes[LONGEST_INSN];
		size_t size = read_insn(insn, bytes);

		fprintf(log_file, "%" PRIx64 " ", qemu_plugin_insn_vaddr(insn));
		for (size_t at = 0; at < size; at++)
			fprintf(log_file, "%02x", bytes[at]);
		fputc('\n', log_file);
	}
}

static void watch(uint64_t id);

static void translate(uint64_t id, struct qemu_plugin_tb *block)
{
	uint64_t time;

	if (qemu_plugin_tb_vaddr(block) >> 63) {
		if (has_begun)
			log_block(block);
		return;
	}
	time = time_in(block, is_x86);
	if (!time)
		return;
	fprintf(log_file, "stamp %" PRIu64 "\n", time);
	/* The harness kills QEMU. */
	fflush(log_file);
	/* This drops all translations, so that code that has run before is seen too. */
	if (!has_begun)
		qemu_plugin_reset(id, watch);
	has_begun = true;
}

static void watch(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(*argv, "log=", 4))
		return -1;
	log_file = fopen(*argv + 4, "w");
	if (!log_file)
		return -1;
	is_x86 = !strcmp(info->target_name, "x86_64");
	watch(id);
	return 0;
}
