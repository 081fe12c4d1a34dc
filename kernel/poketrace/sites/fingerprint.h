/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two digests of a name. Its fingerprint has a bit for each pair of neighbouring characters, so
 * a part of the name has no bit that the whole lacks. Its checksum is for whole names only, and
 * takes less than half as long.
 */
#ifndef _POKETRACE_FINGERPRINT_H
#define _POKETRACE_FINGERPRINT_H

#include "site.h"

void poketrace_fingerprint_tokens(void);
u64 poketrace_fingerprint(const char *part, size_t len);
u32 poketrace_checksum(const char *name);

/* Of the name of a site of vmlinux. Its fingerprint may have bits to spare. */
u64 poketrace_site_fingerprint(const struct poketrace_site *site);
u32 poketrace_site_checksum(const struct poketrace_site *site);

#endif /* _POKETRACE_FINGERPRINT_H */
