// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "kcore.h"

uint8_t *read_kernel(uint64_t addr, size_t len)
{
	static Elf64_Phdr segments[64];
	static Elf64_Ehdr header;
	static int fd;
	const Elf64_Phdr *at;
	uint8_t *bytes = grown(NULL, len);

	if (!fd) {
		fd = must(open("/proc/kcore", O_RDONLY));
		must(read(fd, &header, sizeof(header)));
		must(pread(fd, segments, sizeof(segments), header.e_phoff));
	}
	for (at = segments; at < segments + header.e_phnum; at++) {
		if (at->p_type == PT_LOAD && addr - at->p_vaddr < at->p_memsz) {
			expect("reading /proc/kcore",
			       pread(fd, bytes, len, at->p_offset + addr - at->p_vaddr), len);
			return bytes;
		}
	}
	errx(1, "/proc/kcore does not cover %lx", addr);
}
