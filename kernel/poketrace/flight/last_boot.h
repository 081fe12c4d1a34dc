/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_LAST_BOOT_H
#define _POKETRACE_LAST_BOOT_H

#include "flight.h"

/* How Linux's printers treat an address in an event of the last boot. */
enum poketrace_shift {
	/* They take it as it is. */
	POKETRACE_NOT_SHIFTED,
	/* They add how far vmlinux has moved, whatever the address. */
	POKETRACE_ALWAYS_SHIFTED,
	/* They ask trace_adjust_address(). */
	POKETRACE_ADJUSTED,
};

unsigned long poketrace_last_boot_address(const struct poketrace_last_boot *boot,
					  unsigned long addr, u32 epoch,
					  enum poketrace_shift shift);

#endif /* _POKETRACE_LAST_BOOT_H */
