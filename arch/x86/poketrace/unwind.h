/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_UNWIND_H
#define _POKETRACE_UNWIND_H

#include <linux/poketrace_arch.h>

void poketrace_unwind_from(struct poketrace_image *image, unsigned int offset, unsigned int depth);

#endif /* _POKETRACE_UNWIND_H */
