/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_CTYPE_H
#define _POKETRACE_TEST_CTYPE_H

#include <ctype.h>

#endif /* _POKETRACE_TEST_CTYPE_H */
