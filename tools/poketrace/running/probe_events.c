// SPDX-License-Identifier: GPL-2.0
/* The kprobe and fprobe events of tracefs. */
#include <stdbool.h>

#include "common/output.h"
#include "users.h"

/* Their groups are the type and the name; and the function, the offset and the suffix. */
#define EVENT	"^([prf])[0-9]*:(\\S+/\\S+)"
#define PLACE	"(?:[^\\s:/]+:)?([^\\s:+%/]+)(\\+[0-9]+|)(%return|)"

void add_user(GHashTable *users, const char *function, const struct user *user)
{
	GArray *list = g_hash_table_lookup(users, function);

	if (!list) {
		list = g_array_new(false, false, sizeof(*user));
		g_hash_table_insert(users, g_strdup(function), list);
	}
	/* A process and its children have the same perf events. */
	for (size_t i = 0; user->program && i < list->len; i++) {
		const struct user *other = &g_array_index(list, struct user, i);

		if (other->program == user->program && !strcmp(other->type, user->type))
			return;
	}
	g_array_append_vals(list, user, 1);
}

char **read_lines(const char *folder, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, error))
		return NULL;
	return g_strsplit(g_strchomp(text), "\n", 0);
}

/* Only debugfs says which kprobes use ftrace: "c000000000123450  k  read_zero+0x8  [FTRACE]". */
static GHashTable *read_kprobes_on_sites(void)
{
	g_auto(GStrv) lines = read_lines("/sys/kernel/debug/kprobes", "list", NULL);
	GHashTable *places = g_hash_table_new(g_str_hash, g_str_equal);
	char place[1024];

	for (char **line = lines; line && *line; line++) {
		if (strstr(*line, "[FTRACE]") && sscanf(*line, "%*s %*s %1023s", place) == 1)
			g_hash_table_add(places, g_strdup(place));
	}
	return places;
}

gboolean is_on_site(const char *function, uint64_t offset)
{
	g_autofree char *place = g_strdup_printf("%s+0x%lx", function, offset);
	static GHashTable *on_sites;

	on_sites = on_sites ?: read_kprobes_on_sites();
	return !offset || g_hash_table_contains(on_sites, place);
}

/* A line has an event's name, its hits and its misses, in the order of dynamic_events. */
static uint64_t hits_of(char **profile, unsigned int index, const char *event)
{
	char name[256];
	uint64_t hits;

	if (!profile || index >= g_strv_length(profile) ||
	    sscanf(profile[index], "%255s %lu", name, &hits) != 2)
		return NOT_COUNTED;
	return g_str_has_prefix(strchr(event, '/') + 1, name) ? hits : NOT_COUNTED;
}

static bool is_enabled(const char *tracefs, const char *event)
{
	g_autofree char *name = g_build_filename("events", event, "enable", NULL);
	g_auto(GStrv) lines = read_lines(tracefs, name, NULL);

	return lines && g_strcmp0(*lines, "0");
}

/* Such as "r16:kprobes/name module:function+4 ARGUMENTS" or "f:fprobes/name function%return". */
void find_probe_events(GHashTable *users, const char *tracefs)
{
	g_autoptr(GRegex) pattern = g_regex_new(EVENT " " PLACE "(?: |$)", G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) lines = read_lines(tracefs, "dynamic_events", NULL);
	g_auto(GStrv) profile = read_lines(tracefs, "kprobe_profile", NULL);
	unsigned int nr_kprobes = 0;

	for (char **line = lines; line && *line; line++) {
		g_autoptr(GMatchInfo) match = NULL;
		g_auto(GStrv) parts = NULL;
		struct user user = {};

		if (!g_regex_match(pattern, *line, 0, &match))
			continue;
		parts = g_match_info_fetch_all(match);
		if (*parts[1] == 'f') {
			user.service = SERVICE_FPROBE;
			user.type = *parts[5] ? "fprobe on return" : "fprobe";
			user.calls = NOT_COUNTED;
		} else {
			user.service = SERVICE_KPROBE;
			user.type = *parts[1] == 'r' ? "kretprobe" : "kprobe";
			user.calls = hits_of(profile, nr_kprobes++, parts[2]);
		}
		if (!is_on_site(parts[3], g_ascii_strtoull(parts[4], NULL, 10)))
			continue;
		/* perf, or an instance, may be using it all the same. */
		user.name = g_strconcat(parts[2], is_enabled(tracefs, parts[2]) ? "" :
					" (not enabled at the top level)", NULL);
		add_user(users, parts[3], &user);
	}
}
