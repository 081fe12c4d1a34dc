// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"

#define NS_PER_SECOND		1000000000
#define PROGRESS_DELAY_US	300000
#define PROGRESS_PERIOD_US	100000

FILE *out;

static bool is_json, is_paged, is_coloured, shows_progress;
static unsigned long nr_members, nr_items;
static GPtrArray *notes;

static void clear_progress(void)
{
	if (shows_progress)
		fputs("\r\033[K", stderr);
	shows_progress = false;
}

void show_status(const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	/* A pager has the terminal to itself, and so have results that go straight to it. */
	if (is_paged || (out && isatty(STDOUT_FILENO)) || !isatty(STDERR_FILENO))
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	shows_progress = true;
	fprintf(stderr, "\r%s\033[K", text);
}

void show_progress(const char *doing, uint64_t done, uint64_t total)
{
	static int64_t next;
	int64_t now = g_get_monotonic_time();

	next = next ?: now + PROGRESS_DELAY_US;
	if (now < next)
		return;
	next = now + PROGRESS_PERIOD_US;
	if (total)
		show_status("%s: %.0f%%", doing, 100.0 * done / total);
	else
		show_status("%s: %.0f MB", doing, done / 1e6);
}

static void start_pager(void)
{
	g_autofree char *less = g_find_program_in_path("less");
	const char *pager = getenv("PAGER") ?: less;
	FILE *pipe;

	if (!pager || !*pager)
		return;
	/* Quit if all fits, show colours, and leave the text on the screen. */
	setenv("LESS", "FRX", false);
	pipe = popen(pager, "w");
	if (!pipe)
		return;
	out = pipe;
	is_paged = true;
	/* The pager has to be waited for, even if the user leaves it early or interrupts it. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGINT, SIG_IGN);
}

void begin_output(bool json)
{
	const char *no_colour = getenv("NO_COLOR");

	clear_progress();
	out = stdout;
	is_json = json;
	nr_members = 0;
	if (!isatty(STDOUT_FILENO))
		return;
	is_coloured = !(no_colour && *no_colour) && g_strcmp0(getenv("TERM"), "dumb");
	start_pager();
}

static void complain(const char *prefix, const char *text)
{
	g_autofree char *escaped = g_strescape(text, "\"");

	clear_progress();
	fprintf(stderr, "poketrace: %s%s\n", prefix, escaped);
}

/* Returns what went wrong, or NULL. To leave the pager early is not wrong. */
static const char *close_output(void)
{
	bool was_paged = is_paged;
	int status;

	is_paged = false;
	if (!was_paged)
		return fflush(stdout) || ferror(stdout) ? g_strerror(errno) : NULL;
	status = pclose(out);
	return WIFEXITED(status) && WEXITSTATUS(status) >= 126 ? "PAGER does not run" : NULL;
}

enum status end_output(enum status status, const char *error)
{
	g_autoptr(GPtrArray) said = g_steal_pointer(&notes) ?: g_ptr_array_new();
	const char *trouble;

	if (is_json) {
		begin_list("notes");
		for (unsigned int i = 0; i < said->len; i++)
			print_item(json_text(said->pdata[i]));
		end_list();
		print_member("error", json_text(error));
		fputs("\n}\n", out);
	}
	trouble = close_output();
	clear_progress();
	for (unsigned int i = 0; !is_json && i < said->len; i++)
		complain("note: ", said->pdata[i]);
	if (error)
		complain("", error);
	if (trouble)
		complain("cannot write the result: ", trouble);
	return error || trouble ? STATUS_ERROR : status;
}

bool is_printing_json(void)
{
	return is_json;
}

void say(const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	complain("", text);
}

void note(const char *format, ...)
{
	va_list args;

	notes = notes ?: g_ptr_array_new_with_free_func(g_free);
	va_start(args, format);
	g_ptr_array_add(notes, g_strdup_vprintf(format, args));
	va_end(args);
}

void fail(const char *format, ...)
{
	va_list args;

	is_json = false;
	va_start(args, format);
	exit(end_output(STATUS_ERROR, g_strdup_vprintf(format, args)));
	va_end(args);
}

void fail_without_memory(void)
{
	close_output();
	clear_progress();
	fputs("poketrace: out of memory\n", stderr);
	exit(STATUS_ERROR);
}

void print_own_text(const char *text, enum colour colour, int width)
{
	static const char * const codes[] = {
		[DIM] = "2", [RED] = "31", [GREEN] = "32", [YELLOW] = "33",
		[BLUE] = "34", [MAGENTA] = "35", [CYAN] = "36",
	};

	if (is_coloured && colour)
		fprintf(out, "\033[%sm%s\033[m", codes[colour], text);
	else
		fputs_unlocked(text, out);
	for (width -= strlen(text); width > 0; width--)
		putc_unlocked(' ', out);
}

void print_text(const char *text, enum colour colour, int width)
{
	g_autofree char *escaped = g_strescape(text, "\"");

	print_own_text(escaped, colour, width);
}

/* As ASCII, so that no name can control a terminal. */
static void print_value(json_t *value)
{
	json_dumpf(value, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(value);
}

static void print_key(const char *key)
{
	fprintf(out, "%s\n  \"%s\": ", nr_members++ ? "," : "{", key);
}

void print_member(const char *key, json_t *value)
{
	print_key(key);
	print_value(value);
}

void begin_list(const char *key)
{
	print_key(key);
	putc('[', out);
	nr_items = 0;
}

void print_item(json_t *value)
{
	fputs(nr_items++ ? ",\n    " : "\n    ", out);
	print_value(value);
}

void end_list(void)
{
	fputs(nr_items ? "\n  ]" : "]", out);
}

json_t *json_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_string(valid) : json_null();
}

json_t *json_bytes(const uint8_t *bytes, size_t len)
{
	g_autofree char *hex = g_malloc0(2 * len + 1);

	if (!bytes)
		return json_null();
	for (size_t i = 0; i < len; i++)
		sprintf(hex + 2 * i, "%02x", bytes[i]);
	return json_string(hex);
}

/* As a string: many readers of JSON round a number of 64 bits. */
json_t *json_address(uint64_t addr)
{
	return json_sprintf("0x%lx", addr);
}

char *format_time(char buffer[TIME_SIZE], uint64_t time)
{
	sprintf(buffer, "%lu.%09lu", time / NS_PER_SECOND, time % NS_PER_SECOND);
	return buffer;
}
