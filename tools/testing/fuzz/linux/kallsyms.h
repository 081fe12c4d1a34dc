/* SPDX-License-Identifier: GPL-2.0 */
/* Small, so that the fuzzer often meets the limit. */
#ifndef _POKETRACE_TEST_KALLSYMS_H
#define _POKETRACE_TEST_KALLSYMS_H

#define KSYM_SYMBOL_LEN 61

#endif /* _POKETRACE_TEST_KALLSYMS_H */
