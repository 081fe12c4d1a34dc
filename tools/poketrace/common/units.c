// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "output.h"
#include "units.h"

struct unit {
	const char *names;
	double factor;
};

/* Returns zero unless @text is a number with one of @units, which end with an empty one. */
static uint64_t parse_amount(const char *text, const struct unit *units)
{
	g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
	g_autofree char *digits = g_strndup(lower, strspn(lower, "0123456789."));
	char *name = g_strchug(lower + strlen(digits)), *end;
	double number = g_ascii_strtod(digits, &end);

	for (; !*end && units->names; units++) {
		g_auto(GStrv) names = g_strsplit(units->names, " ", 0);

		if (g_strv_contains((const char **)names, name) && number * units->factor < 1e18)
			return number * units->factor + 0.5;
	}
	return 0;
}

uint64_t parse_duration(const char *option, const char *text)
{
	static const struct unit units[] = {
		{ "ns nsec", 1 }, { "us usec \u00b5s \u03bcs", 1e3 }, { "ms msec", 1e6 },
		{ "s sec", 1e9 }, { "m min", 60e9 }, { "h", 3600e9 }, {},
	};
	uint64_t nanoseconds = parse_amount(text, units);

	if (!nanoseconds)
		fail("%s: '%s' is no duration; give one above zero with its unit, as in 500us, 5ms or 1.5s",
		     option, text);
	return nanoseconds;
}

uint64_t parse_size(const char *option, const char *text)
{
	static const struct unit units[] = {
		{ "b ", 1 }, { "k kb kib", 1 << 10 }, { "m mb mib", 1 << 20 },
		{ "g gb gib", 1 << 30 }, { "t tb tib", 1ULL << 40 }, {},
	};
	uint64_t bytes = parse_amount(text, units);

	if (!bytes)
		fail("%s: '%s' is no size; give one as in 512K, 64M or 2G", option, text);
	return bytes;
}

uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
	g_autofree char *bare = g_strstrip(g_strdup(text));
	guint64 number;

	if (!g_ascii_string_to_unsigned(bare, 10, least, most, &number, NULL))
		fail("%s: '%s' is no whole number from %lu to %lu", option, text, least, most);
	return number;
}

const char *error_name(unsigned int error)
{
	/* These are meant to stay inside the kernel, so the C library does not know them. */
	static const char * const kernels_own[] = {
		"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK", "EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", NULL,
		"EBADHANDLE", "ENOTSYNC", "EBADCOOKIE", "ENOTSUPP", "ETOOSMALL", "ESERVERFAULT",
		"EBADTYPE", "EJUKEBOX", "EIOCBQUEUED", "ERECALLCONFLICT", "ENOGRACE",
	};
	const unsigned int first = 512;

	if (error - first < G_N_ELEMENTS(kernels_own))
		return kernels_own[error - first];
	return error ? strerrorname_np(error) : NULL;
}

unsigned int parse_error(const char *option, const char *text)
{
	g_autofree char *upper = g_strstrip(g_ascii_strup(text, -1));
	const char *name = upper + (*upper == '-');

	if (g_ascii_isdigit(*name))
		return parse_number(option, name, 1, MAX_ERROR);
	/* Two errors have a second name. */
	if (!strcmp(name, "EWOULDBLOCK"))
		name = "EAGAIN";
	if (!strcmp(name, "ENOTSUP"))
		name = "EOPNOTSUPP";
	for (unsigned int error = 1; error <= MAX_ERROR; error++) {
		if (!g_strcmp0(error_name(error), name))
			return error;
	}
	fail("%s: '%s' is no error; give a name or a number, as in EINVAL or 22", option, text);
}

char *format_duration(char buffer[24], uint64_t nanoseconds)
{
	static const char * const units[] = { "us", "ms", "s" };
	double number = nanoseconds / 1e3;
	size_t unit = 0;

	if (nanoseconds < 1000) {
		sprintf(buffer, "%lu ns", nanoseconds);
		return buffer;
	}
	for (; number >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
		number /= 1e3;
	sprintf(buffer, "%.*f %s", (number < 9.995) + (number < 99.95), number, units[unit]);
	return buffer;
}

char *format_size(char buffer[24], uint64_t bytes)
{
	g_autofree char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *ascii = g_str_to_ascii(text, "C");

	g_strlcpy(buffer, ascii, 24);
	return buffer;
}
