/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_LOAD_H
#define _POKETRACE_LOAD_H

void poketrace_load_kernel(void);

#endif /* _POKETRACE_LOAD_H */
