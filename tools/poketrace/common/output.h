/* SPDX-License-Identifier: GPL-2.0 */
/* All that reaches the user: results, notes, errors and progress. */
#ifndef _POKETRACE_TOOL_OUTPUT_H
#define _POKETRACE_TOOL_OUTPUT_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum status {
	STATUS_OK,
	/* The answer is no: the stream is not whole, or nothing matches. */
	STATUS_NO,
	STATUS_ERROR,
};

enum colour { PLAIN, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN };

/* Where results go, between these two. On a terminal, that is a pager. */
extern FILE *out;
void begin_output(bool json);
/* Prints the notes, and then @error unless it is NULL. Returns the exit status. */
enum status end_output(enum status status, const char *error);

bool is_printing_json(void);

/* Unlike a note, this goes to standard error at once, also beside JSON. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);
void fail(const char *format, ...) G_GNUC_PRINTF(1, 2) G_GNUC_NORETURN;
/* Unlike fail(), this needs no memory. */
void fail_without_memory(void) G_GNUC_NORETURN;

/* @text may be anything that a recording holds. It is padded to @width. */
void print_text(const char *text, enum colour colour, int width);
/* Escapes nothing, so no part of @text may come from a recording or from the user. */
void print_own_text(const char *text, enum colour colour, int width);

/* The result is one object. A list in it is printed item by item, and so may be of any length. */
void print_member(const char *key, json_t *value);
void begin_list(const char *key);
void print_item(json_t *value);
void end_list(void);

/* Each gives null for NULL. */
json_t *json_text(const char *text);
json_t *json_bytes(const uint8_t *bytes, size_t len);
json_t *json_address(uint64_t addr);

/* Seconds, as perf script --ns prints them. */
#define TIME_SIZE 32
char *format_time(char buffer[TIME_SIZE], uint64_t time);

/* @total is zero if it is not known. */
void show_progress(const char *doing, uint64_t done, uint64_t total);
/* Puts a line of the program's own text in the place of the last one, on a terminal. */
void show_status(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif /* _POKETRACE_TOOL_OUTPUT_H */
