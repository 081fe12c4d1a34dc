/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_KCORE_H
#define _POKETRACE_TEST_KCORE_H

#include "util.h"

/* Returns a copy of kernel memory, for the caller to free. */
uint8_t *read_kernel(uint64_t addr, size_t len);

#endif /* _POKETRACE_TEST_KCORE_H */
