/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two digests of a name, with which a search skips names that cannot match.
 *
 * The fingerprint has a bit for each pair of neighbouring characters. A substring has no bit that
 * the whole name lacks, so this serves for globs. The checksum serves only for whole names, and
 * takes less than half as long.
 */
#ifndef _POKETRACE_FINGERPRINT_H
#define _POKETRACE_FINGERPRINT_H

#include "site.h"

void poketrace_fingerprint_tokens(void);
u64 poketrace_fingerprint(const char *part, size_t len);
u32 poketrace_checksum(const char *name);

/*
 * These digest the name of a site in vmlinux without expanding it. The fingerprint may have more
 * bits than that of the name, but never fewer.
 */
u64 poketrace_site_fingerprint(const struct poketrace_site *site);
u32 poketrace_site_checksum(const struct poketrace_site *site);

#endif /* _POKETRACE_FINGERPRINT_H */
