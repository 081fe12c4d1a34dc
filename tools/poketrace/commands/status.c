// SPDX-License-Identifier: GPL-2.0
/* poketrace status: who is attached where, from poketrace_ops and poketrace_sites. */
#include <fnmatch.h>

#include "running/tracefs.h"
#include "running/users.h"
#include "commands.h"

/* Of the functions that only the ops itself is on. */
#define LISTED_FUNCTIONS 8

struct site {
	char *function;
	char *module;
};

/* @fields has the values of its line by their keys, and @sites is of struct site. */
struct ops {
	GHashTable *fields;
	GArray *sites;
};

static const char *field(const struct ops *ops, const char *key)
{
	return g_hash_table_lookup(ops->fields, key);
}

static char **read_list(const char *tracefs, const char *name)
{
	g_autoptr(GError) error = NULL;
	char **lines = read_lines(tracefs, name, &error);

	if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
		fail("%s has no %s: this kernel lacks CONFIG_POKETRACE, or has an older one",
		     tracefs, name);
	if (!lines)
		fail("%s/%s: %s", tracefs, name, strrchr(error->message, ':') + 2);
	return lines;
}

static struct ops *parse_ops(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	struct ops *ops = g_new(struct ops, 1);

	ops->fields = g_hash_table_new(g_str_hash, g_str_equal);
	ops->sites = g_array_new(false, false, sizeof(struct site));
	for (char **word = words; *word; word++) {
		char *value = strchr(*word, '=');

		if (value)
			g_hash_table_insert(ops->fields, g_strndup(*word, value - *word),
					    g_strcompress(value + 1));
	}
	return ops;
}

/* "function [module]\t 3 5" */
static void add_site(GHashTable *by_id, char *line, const char *wanted)
{
	char *ids = strchr(line, '\t'), *id;
	struct site site;

	if (!ids)
		return;
	*ids++ = '\0';
	site.function = g_strdup(strtok(line, " "));
	site.module = g_strdup(strtok(NULL, "[]"));
	if (wanted && fnmatch(wanted, site.function, 0))
		return;
	while ((id = strsep(&ids, " "))) {
		struct ops *ops = g_hash_table_lookup(by_id, id);

		if (ops)
			g_array_append_val(ops->sites, site);
	}
}

static GPtrArray *read_all_ops(const char *tracefs, const char *wanted)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
	g_auto(GStrv) ops_lines = read_list(tracefs, "poketrace_ops");
	g_auto(GStrv) site_lines = read_list(tracefs, "poketrace_sites");
	GPtrArray *all = g_ptr_array_new();

	for (char **line = ops_lines; *line; line++) {
		struct ops *ops = parse_ops(*line);

		g_hash_table_insert(by_id, (void *)field(ops, "id"), ops);
		g_ptr_array_add(all, ops);
	}
	for (char **line = site_lines; *line; line++)
		add_site(by_id, *line, wanted);
	return all;
}

static enum service service_of(const struct ops *ops)
{
	if (strstr(field(ops, "flags"), "DIRECT"))
		return SERVICE_DIRECT;
	if (!strcmp(field(ops, "callback"), "kprobe_ftrace_handler"))
		return SERVICE_KPROBE;
	return g_str_has_prefix(field(ops, "callback"), "fprobe_") ? SERVICE_FPROBE : SERVICE_NONE;
}

static GPtrArray *users_of(GHashTable *users, const struct ops *ops, const struct site *site)
{
	GArray *all = g_hash_table_lookup(users, site->function);
	GPtrArray *own = g_ptr_array_new();

	for (size_t i = 0; all && i < all->len; i++) {
		if (g_array_index(all, struct user, i).service == service_of(ops))
			g_ptr_array_add(own, &g_array_index(all, struct user, i));
	}
	return own;
}

static json_t *json_user(const struct user *user)
{
	json_t *program = user->program ? json_integer(user->program) : json_null();
	json_t *calls = user->calls == NOT_COUNTED ? json_null() : json_integer(user->calls);

	return json_pack("{s:s, s:o, s:o, s:o}", "type", user->type, "name", json_text(user->name),
			 "program", program, "calls", calls);
}

static json_t *json_site(const struct site *site, const GPtrArray *users)
{
	json_t *list = json_array();

	for (size_t i = 0; i < users->len; i++)
		json_array_append_new(list, json_user(users->pdata[i]));
	return json_pack("{s:o, s:o, s:o}", "function", json_text(site->function),
			 "module", json_text(site->module), "users", list);
}

static json_t *json_ops(const struct ops *ops, GHashTable *users)
{
	static const char * const numbers[] = {
		"id", "sites", "calls", "pid", "perf_event", "manager",
	};
	static const char * const texts[] = {
		"callback", "task", "instance", "livepatch", "module",
	};
	g_auto(GStrv) flags = g_strsplit(field(ops, "flags"), ",", 0);
	json_t *object = json_pack("{s:[], s:[]}", "flags", "functions");

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		const char *value = field(ops, numbers[i]);

		json_object_set_new(object, numbers[i],
				    value ? json_integer(g_ascii_strtoll(value, NULL, 10)) :
					    json_null());
	}
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		json_object_set_new(object, texts[i], json_text(field(ops, texts[i])));
	for (char **flag = flags; *flag && strcmp(*flag, "-"); flag++)
		json_array_append_new(json_object_get(object, "flags"), json_text(*flag));
	for (size_t i = 0; i < ops->sites->len; i++) {
		const struct site *site = &g_array_index(ops->sites, struct site, i);
		g_autoptr(GPtrArray) own = users_of(users, ops, site);

		json_array_append_new(json_object_get(object, "functions"), json_site(site, own));
	}
	return object;
}

static void print_heading(const struct ops *ops)
{
	static const char * const phrases[][2] = {
		{ "instance", "instance" }, { "perf_event", "perf event" },
		{ "livepatch", "live patch" }, { "module", "module" }, { "manager", "behind ops" },
	};
	g_autoptr(GString) text = g_string_new(NULL);

	fprintf(out, "ops %s  ", field(ops, "id"));
	print_text(strcmp(field(ops, "callback"), "-") ? field(ops, "callback") : "direct calls",
		   YELLOW, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
		const char *value = field(ops, phrases[i][0]);

		if (!g_strcmp0(value, "."))
			g_string_append(text, ", top-level instance");
		else if (value)
			g_string_append_printf(text, ", %s %s", phrases[i][1], value);
	}
	g_string_append_printf(text, ", registered by %s/%s: %s site%s, %s calls",
			       field(ops, "task"), field(ops, "pid"), field(ops, "sites"),
			       strcmp(field(ops, "sites"), "1") ? "s" : "",
			       field(ops, "calls") ?: "uncounted");
	print_text(text->str, PLAIN, 0);
	putc('\n', out);
}

static void print_site(const struct site *site, const GPtrArray *users)
{
	g_autoptr(GString) text = g_string_new(site->function);

	if (site->module)
		g_string_append_printf(text, " [%s]", site->module);
	fputs("    ", out);
	print_text(text->str, GREEN, 0);
	putc('\n', out);
	for (size_t i = 0; i < users->len; i++) {
		const struct user *user = users->pdata[i];

		g_string_printf(text, "        %s ", user->type);
		if (user->program)
			g_string_append_printf(text, "BPF program %u ", user->program);
		g_string_append(text, user->name);
		if (user->calls != NOT_COUNTED)
			g_string_append_printf(text, ": %lu calls", user->calls);
		print_text(text->str, PLAIN, 0);
		putc('\n', out);
	}
}

static void print_ops(const struct ops *ops, GHashTable *users, bool all)
{
	unsigned int nr_hidden = 0;

	print_heading(ops);
	for (size_t i = 0; i < ops->sites->len; i++) {
		const struct site *site = &g_array_index(ops->sites, struct site, i);
		g_autoptr(GPtrArray) own = users_of(users, ops, site);

		if (all || own->len || i < LISTED_FUNCTIONS)
			print_site(site, own);
		else
			nr_hidden++;
	}
	if (nr_hidden)
		fprintf(out, "    and %u more; poketrace status '*' lists all\n", nr_hidden);
}

enum status run_status(const struct options *options, struct replay *unused)
{
	g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
	const char *wanted = options->operands[0], *tracefs = find_tracefs();
	g_autoptr(GPtrArray) all = read_all_ops(tracefs, wanted);
	unsigned int nr_shown = 0;

	find_probe_events(users, tracefs);
	find_bpf_users(users);
	begin_output(options->json);
	if (options->json)
		begin_list("ops");
	for (size_t i = 0; i < all->len; i++) {
		const struct ops *ops = all->pdata[i];

		if (wanted && !ops->sites->len)
			continue;
		nr_shown++;
		if (options->json)
			print_item(json_ops(ops, users));
		else
			print_ops(ops, users, wanted);
	}
	if (options->json)
		end_list();
	if (!nr_shown)
		note("nothing is attached to %s", wanted ?: "any function");
	return end_output(wanted && !nr_shown ? STATUS_NO : STATUS_OK, NULL);
}
