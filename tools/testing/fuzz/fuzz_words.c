// SPDX-License-Identifier: GPL-2.0
/* Checks the filter parser against a second, line-by-line reading of the same bytes. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "words.h"

struct input {
	const uint8_t *next;
	const uint8_t *end;
	struct poketrace_scanner scanner;
};

static enum poketrace_scan next_word(struct input *input)
{
	enum poketrace_scan result = POKETRACE_SCAN_MORE;

	while (result == POKETRACE_SCAN_MORE && input->next < input->end)
		result = poketrace_scan(&input->scanner, *input->next++);
	return result == POKETRACE_SCAN_MORE ? poketrace_scan(&input->scanner, '\n') : result;
}

/* The parts of a word, joined again, are the word. */
static void check_parts(const char *text, bool follows)
{
	char *copy = strdup(text), joined[POKETRACE_MAX_WORD + 1];
	struct poketrace_word word = poketrace_parse_word(copy, follows);

	if (word.module) {
		assert(follows && *word.module && !word.function);
		snprintf(joined, sizeof(joined), "[%s]", word.module);
	} else {
		assert(!strchr(word.function, ':') && !strchr(word.command ?: "", ':'));
		snprintf(joined, sizeof(joined), "%s%s%s%s%s", word.function, word.command ? ":" : "",
			 word.command ?: "", word.params ? ":" : "", word.params ?: "");
	}
	assert(!strcmp(joined, text));
	free(copy);
}

/* Returns false at a word that is too long, where a write would end. */
static bool check_line(struct input *input, char *line)
{
	bool follows = false;
	char *word;

	while ((word = strsep(&line, " \t\v\f"))) {
		if (!*word)
			continue;
		if (*word == '#' && !follows)
			break;
		if (strlen(word) > POKETRACE_MAX_WORD) {
			assert(next_word(input) == POKETRACE_SCAN_TOO_LONG);
			return false;
		}
		assert(next_word(input) == POKETRACE_SCAN_WORD);
		assert(!strcmp(input->scanner.word, word) && input->scanner.follows == follows);
		check_parts(word, follows);
		follows = true;
	}
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, data + size };
	char *text = calloc(size + 1, 1), *rest = text, *line;
	bool fits = true;

	for (size_t i = 0; i < size; i++)
		text[i] = data[i] ?: ' ';
	if (!strncmp(text, "\xef\xbb\xbf", 3))
		rest += 3;
	while (fits && (line = strsep(&rest, "\r\n")))
		fits = check_line(&input, line);
	if (fits)
		assert(next_word(&input) == POKETRACE_SCAN_MORE);
	while (input.next < input.end)
		next_word(&input);
	free(text);
	return 0;
}
