// SPDX-License-Identifier: GPL-2.0
/* What the commands on a recording have in common. */
#include <unistd.h>

#include "commands.h"

/* A recording that is cut short has lost its machine's name, but addresses tell it too. */
static const struct arch *arch_of(const struct recording *recording)
{
	const char *machine = recording->data.machine;

	/* perf inject gives the name of Linux's folder for the architecture. */
	if (!g_strcmp0(machine, x86_64.name) || !g_strcmp0(machine, "x86"))
		return &x86_64;
	if (!g_strcmp0(machine, ppc64le.name) || !g_strcmp0(machine, "powerpc"))
		return &ppc64le;
	if (machine)
		fail("the recording is of %s; only %s and %s are supported", machine, x86_64.name,
		     ppc64le.name);
	for (size_t i = 0; i < recording->events->len; i++) {
		if (event_at(recording, i)->addr >> 56 == 0xc0)
			return &ppc64le;
	}
	return &x86_64;
}

struct replay *open_replay(const char *path, const char *base)
{
	g_autofree char *own_base = g_build_filename(path, "kcore_dir", NULL);
	g_autofree char *inner = base ? g_build_filename(base, "kcore_dir", NULL) : NULL;
	struct recording *recording;
	const struct arch *arch;

	if (base && !g_file_test(base, G_FILE_TEST_IS_DIR))
		fail("%s is not a folder; --base takes the kcore_dir of a recording", base);
	if (!strcmp(path, "-") && isatty(STDIN_FILENO))
		fail("standard input is a terminal, not a recording");
	if (is_call_file(path))
		fail("%s is a file of calls, for calls, report, errors, flame and timeline", path);
	recording = recording_open(path);
	/* This comes first, since no way of recording would help on another architecture. */
	arch = arch_of(recording);
	if (!recording->data.has_text_pokes && recording->data.damage)
		fail("%s", recording->data.damage);
	if (!recording->data.has_text_pokes)
		fail("%s did not ask for text pokes; record with: perf record --kcore -a", path);
	if (!(recording->data.poke_layout & PERF_SAMPLE_TIME))
		fail("%s has text pokes without times, so their order is unknown", path);

	if (inner && g_file_test(inner, G_FILE_TEST_IS_DIR))
		base = inner;
	else if (!base && g_file_test(own_base, G_FILE_TEST_IS_DIR))
		base = own_base;
	return replay_new(recording, arch, base);
}

enum status end_replay(const struct replay *replay, enum status status)
{
	if (!replay->has_symbols)
		note("without a base image, older code has no known names or bytes; see --base");
	else if (!replay->has_bytes)
		note("without the base image's kcore, older code has no known bytes");
	if (replay->recording->nr_unknown)
		note("records that this version does not know, and has passed over: %lu",
		     replay->recording->nr_unknown);
	return end_output(status, replay->damage);
}

uint64_t parse_time(const struct replay *replay, const char *text, uint64_t otherwise)
{
	g_autoptr(GRegex) pattern = g_regex_new("^\\s*(\\+?)([0-9]{1,9})(?:\\.([0-9]{0,9}))?\\s*$",
						G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *digits = NULL;
	g_auto(GStrv) parts = NULL;

	if (!text)
		return otherwise;
	if (!strcmp(text, "start"))
		return 0;
	if (!strcmp(text, "end"))
		return UINT64_MAX;
	if (!g_regex_match(pattern, text, 0, &match))
		fail("'%s' is no time; give seconds as in 12.345, +0.5 from the first change, start or end",
		     text);
	/* As digits, since a double would round the nanoseconds. */
	parts = g_match_info_fetch_all(match);
	digits = g_strdup_printf("%s%-9s", parts[2], parts[3] ?: "");
	return g_ascii_strtoull(g_strdelimit(digits, " ", '0'), NULL, 10) +
	       (*parts[1] ? replay->recording->first : 0);
}

void advance_to(struct replay *replay, uint64_t time)
{
	unsigned long nr_faults = 0;
	char first[TIME_SIZE];
	struct change change;

	if (time && time < replay->recording->first)
		note("that time is before the first change, which is at %s",
		     format_time(first, replay->recording->first));
	while (replay_next(replay, time, &change))
		nr_faults += change.action == ACTION_LOST || change.match == MATCH_DIFFERS;
	/* A loss is reported only after it, and one change that was missed shows in the next. */
	for (size_t i = replay->next; i < replay->recording->events->len; i++)
		nr_faults += event_at(replay->recording, i)->type == EVENT_LOST;
	if (nr_faults)
		note("the stream is not whole, so this may be wrong; see poketrace check");
}
