/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_KEPT_NAMES_H
#define _POKETRACE_KEPT_NAMES_H

#include "flight.h"

#ifdef CONFIG_MODULES
void poketrace_keep_loaded_names(struct poketrace_flight *flight);
#else
static inline void poketrace_keep_loaded_names(struct poketrace_flight *flight) { }
#endif

#endif /* _POKETRACE_KEPT_NAMES_H */
