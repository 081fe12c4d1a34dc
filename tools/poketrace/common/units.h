/* SPDX-License-Identifier: GPL-2.0 */
/* Durations, sizes and error numbers, as users write and read them. */
#ifndef _POKETRACE_TOOL_UNITS_H
#define _POKETRACE_TOOL_UNITS_H

#include <stdint.h>

/* Each exits with a message that names @option, unless @text is such a thing. */
uint64_t parse_duration(const char *option, const char *text);
uint64_t parse_size(const char *option, const char *text);
uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most);
unsigned int parse_error(const char *option, const char *text);

/* Such as "5.00 ms". The result lasts until the end of the caller's block. */
#define duration_text(nanoseconds)	format_duration((char[24]) {}, nanoseconds)
char *format_duration(char buffer[24], uint64_t nanoseconds);

/* Likewise, such as "32.0 MiB". */
#define size_text(bytes)		format_size((char[24]) {}, bytes)
char *format_size(char buffer[24], uint64_t bytes);

#define MAX_ERROR	4095

/* Such as "EINVAL", or NULL for a number that has no name. */
const char *error_name(unsigned int error);

#endif /* _POKETRACE_TOOL_UNITS_H */
