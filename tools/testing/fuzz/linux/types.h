/* SPDX-License-Identifier: GPL-2.0 */
/* What words.c needs of the kernel's headers. */
#ifndef _POKETRACE_TEST_TYPES_H
#define _POKETRACE_TEST_TYPES_H

#include <stdbool.h>
#include <stddef.h>

#endif /* _POKETRACE_TEST_TYPES_H */
