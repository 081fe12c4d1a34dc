/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_WORDS_H
#define _POKETRACE_TRACEFS_WORDS_H

#include <linux/kallsyms.h>
#include <linux/types.h>

/* As on stock: a symbol, its module and a little more. */
#define POKETRACE_MAX_WORD	(KSYM_SYMBOL_LEN + 3)

enum poketrace_scan {
	POKETRACE_SCAN_MORE,
	POKETRACE_SCAN_WORD,
	POKETRACE_SCAN_TOO_LONG,
};

/* Splits a stream of bytes into words, wherever writes cut it. Zeroed, it is at the start. */
struct poketrace_scanner {
	char word[POKETRACE_MAX_WORD + 1];
	unsigned int len;
	/* Another word came before this one on its line. */
	bool follows;
	bool line_has_word;
	bool in_comment;
	/* Bytes seen, as far as a byte order mark reaches. */
	unsigned int seen;
};

/* function[:command[:params]], or the "[module]" that follows a function. */
struct poketrace_word {
	char *function;
	char *command;
	char *params;
	char *module;
};

/* After anything but _MORE, ->word holds a string until the next call. End with a newline. */
enum poketrace_scan poketrace_scan(struct poketrace_scanner *scanner, char byte);

/* Cuts @text up in place. */
struct poketrace_word poketrace_parse_word(char *text, bool follows_function);

#endif /* _POKETRACE_TRACEFS_WORDS_H */
