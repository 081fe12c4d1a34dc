// SPDX-License-Identifier: GPL-2.0
/* The syntax of filter files. It uses nothing of the engine, so that a fuzzer can build it. */
#include <linux/ctype.h>
#include <linux/string.h>

#include "words.h"

#define BYTE_ORDER_MARK		"\xef\xbb\xbf"
#define BYTE_ORDER_MARK_LEN	3

static enum poketrace_scan end_word(struct poketrace_scanner *scanner, enum poketrace_scan result)
{
	scanner->word[scanner->len] = '\0';
	scanner->len = 0;
	scanner->follows = scanner->line_has_word;
	scanner->line_has_word = true;
	return result;
}

static enum poketrace_scan scan_separator(struct poketrace_scanner *scanner, char byte)
{
	enum poketrace_scan result = POKETRACE_SCAN_MORE;

	if (scanner->len)
		result = end_word(scanner, POKETRACE_SCAN_WORD);
	if (byte == '\n' || byte == '\r') {
		scanner->line_has_word = false;
		scanner->in_comment = false;
	}
	return result;
}

enum poketrace_scan poketrace_scan(struct poketrace_scanner *scanner, char byte)
{
	if (scanner->seen <= BYTE_ORDER_MARK_LEN)
		scanner->seen++;

	if (!byte || isspace(byte))
		return scan_separator(scanner, byte);
	if (byte == '#' && !scanner->len && !scanner->line_has_word)
		scanner->in_comment = true;
	if (scanner->in_comment)
		return POKETRACE_SCAN_MORE;
	if (scanner->len == POKETRACE_MAX_WORD)
		return end_word(scanner, POKETRACE_SCAN_TOO_LONG);

	scanner->word[scanner->len++] = byte;
	if (scanner->seen == BYTE_ORDER_MARK_LEN && scanner->len == BYTE_ORDER_MARK_LEN &&
	    !memcmp(scanner->word, BYTE_ORDER_MARK, BYTE_ORDER_MARK_LEN))
		scanner->len = 0;
	return POKETRACE_SCAN_MORE;
}

static bool is_bracketed_name(const char *text, size_t len)
{
	if (len < 3 || text[0] != '[' || text[len - 1] != ']')
		return false;
	for (size_t i = 1; i < len - 1; i++) {
		if (!isalnum(text[i]) && text[i] != '_')
			return false;
	}
	return true;
}

struct poketrace_word poketrace_parse_word(char *text, bool follows_function)
{
	struct poketrace_word word = {};
	size_t len = strlen(text);

	if (follows_function && is_bracketed_name(text, len)) {
		text[len - 1] = '\0';
		word.module = text + 1;
		return word;
	}
	word.function = strsep(&text, ":");
	word.command = strsep(&text, ":");
	word.params = text;
	return word;
}
