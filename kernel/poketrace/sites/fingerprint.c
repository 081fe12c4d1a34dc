// SPDX-License-Identifier: GPL-2.0
/*
 * Rules out most of vmlinux's names without expanding them. kallsyms stores a name as a count
 * and so many tokens, each of which stands for a few characters. The first character of all
 * is the symbol's type.
 */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/poketrace.h>

#include "fingerprint.h"
#include "kallsyms_internal.h"

#define NR_TOKENS	256
/* kallsyms stores a count of this many tokens, or more, in two bytes. */
#define LONG_COUNT	128

struct token {
	u64 fingerprint;
	u8 first;
	u8 last;
};

/*
 * The digests of each token. The first_ tables are for a token that starts a name, and leave out
 * its first character, which is the symbol's type.
 */
static struct token first_tokens[NR_TOKENS] __ro_after_init;
static struct token tokens[NR_TOKENS] __ro_after_init;
static u32 first_checksums[NR_TOKENS] __ro_after_init;
static u32 checksums[NR_TOKENS] __ro_after_init;

static u64 pair(u8 left, u8 right)
{
	return BIT_ULL((left * 9U + right) % 64);
}

u64 poketrace_fingerprint(const char *part, size_t len)
{
	u64 fingerprint = 0;

	for (size_t i = 1; i < len; i++)
		fingerprint |= pair(part[i - 1], part[i]);
	return fingerprint;
}

/*
 * The checksum is a sum over the characters, so the checksums of a name's tokens add up to that of
 * the name. Each character is scrambled first, or "ad" would equal "bc".
 */
u32 poketrace_checksum(const char *name)
{
	u32 checksum = 0;

	for (; *name; name++) {
		u32 multiple = (u8)*name * GOLDEN_RATIO_32;

		checksum += multiple ^ (multiple >> 15);
	}
	return checksum;
}

static struct token __init describe(const char *chars)
{
	size_t len = strlen(chars);

	return (struct token) {
		.fingerprint = poketrace_fingerprint(chars, len),
		.first = chars[0],
		.last = len ? chars[len - 1] : 0,
	};
}

void __init poketrace_fingerprint_tokens(void)
{
	for (int i = 0; i < NR_TOKENS; i++) {
		const char *chars = kallsyms_token_table + kallsyms_token_index[i];

		if (!*chars)
			continue;
		tokens[i] = describe(chars);
		first_tokens[i] = describe(chars + 1);
		checksums[i] = poketrace_checksum(chars);
		first_checksums[i] = poketrace_checksum(chars + 1);
	}
}

static noinline u32 checksum_long_name(const struct poketrace_site *site)
{
	char name[KSYM_NAME_LEN];

	kallsyms_expand_at(site->name, name, sizeof(name));
	return poketrace_checksum(name);
}

u64 poketrace_site_fingerprint(const struct poketrace_site *site)
{
	const u8 *at = kallsyms_names + site->name + 1, *end = at + at[-1];
	const struct token *token = &first_tokens[*at];
	u64 fingerprint = token->fingerprint;

	if (at[-1] >= LONG_COUNT)
		return U64_MAX;
	for (; ++at < end; token = &tokens[*at])
		fingerprint |= pair(token->last, tokens[*at].first) | tokens[*at].fingerprint;
	return fingerprint;
}

u32 poketrace_site_checksum(const struct poketrace_site *site)
{
	const u8 *at = kallsyms_names + site->name + 1, *end = at + at[-1];
	u32 checksum = first_checksums[*at];

	if (at[-1] >= LONG_COUNT)
		return checksum_long_name(site);
	while (++at < end)
		checksum += checksums[*at];
	return checksum;
}
