/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_ADDRS_H
#define _POKETRACE_ADDRS_H

#include "draft.h"

int poketrace_match_addrs(const unsigned long *addrs, unsigned int nr, struct poketrace_ips *found);

#endif /* _POKETRACE_ADDRS_H */
