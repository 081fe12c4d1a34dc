/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_WORDS_H
#define _POKETRACE_TRACEFS_WORDS_H

#include <linux/kallsyms.h>
#include <linux/types.h>

/* The longest word is the same as on stock: a symbol, its module and a little more. */
#define POKETRACE_MAX_WORD	(KSYM_SYMBOL_LEN + 3)

enum poketrace_scan {
	POKETRACE_SCAN_MORE,
	POKETRACE_SCAN_WORD,
	POKETRACE_SCAN_TOO_LONG,
};

/* Splits a stream of bytes into words, even if a word spans several writes. It starts zeroed. */
struct poketrace_scanner {
	char word[POKETRACE_MAX_WORD + 1];
	unsigned int len;
	/* Another word came before this one on its line. */
	bool follows;
	bool line_has_word;
	bool in_comment;
	/* How many bytes were seen, counted only as far as is needed to spot a byte order mark. */
	unsigned int seen;
};

/* function[:command[:params]], or the "[module]" that follows a function. */
struct poketrace_word {
	char *function;
	char *command;
	char *params;
	char *module;
};

/*
 * Takes the next byte. After any result but POKETRACE_SCAN_MORE, ->word is a string until the next
 * call. At the end of the input, pass a newline to get the last word.
 */
enum poketrace_scan poketrace_scan(struct poketrace_scanner *scanner, char byte);

/* Splits @text in place, so the result points into it. */
struct poketrace_word poketrace_parse_word(char *text, bool follows_function);

#endif /* _POKETRACE_TRACEFS_WORDS_H */
