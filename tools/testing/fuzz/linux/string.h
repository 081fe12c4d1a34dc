/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_STRING_H
#define _POKETRACE_TEST_STRING_H

#include <string.h>

#endif /* _POKETRACE_TEST_STRING_H */
