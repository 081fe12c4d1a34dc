// SPDX-License-Identifier: GPL-2.0
/* The command line. */
#include <locale.h>

#include "commands.h"
#include "version.h"

static struct options options = { .length = -1 };

/* Paths and names are taken as they are, in whatever encoding. */
#define TEXT(name, letter, help, value) \
	{ #name, letter, 0, G_OPTION_ARG_FILENAME, &options.name, help, value }
#define FLAG(name, help) { #name, 0, 0, G_OPTION_ARG_NONE, &options.name, help }

static const GOptionEntry all_options[] = {
	{ "symbol", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &options.symbols,
	  "Only changes in this symbol or module; may be repeated", "GLOB" },
	{ "kind", 'k', 0, G_OPTION_ARG_FILENAME, &options.kinds,
	  "Only these: site, trampoline, bpf, kprobe, jump-label, static-call, module, other",
	  "KIND,..." },
	TEXT(since, 0, "Only changes from this time on", "TIME"),
	TEXT(until, 0, "Only changes up to this time", "TIME"),
	FLAG(full, "Disassemble long code too"),
	TEXT(at, 0, "The time; by default the end", "TIME"),
	{ "length", 'n', 0, G_OPTION_ARG_INT, &options.length,
	  "How much; by default up to the symbol's end", "BYTES" },
	FLAG(raw, "Write the bytes themselves"),
	TEXT(output, 'o', "The file to write", "FILE"),
	TEXT(base, 0, "The base image: a kcore_dir, or a folder with only kallsyms", "DIR"),
	FLAG(json, "Print JSON"),
};

/* A command has as many operands as @operands has words, of which one in brackets is optional. */
static const struct command {
	const char *name;
	const char *operands;
	const char *options;
	const char *summary;
	enum status (*run)(const struct options *options, struct replay *replay);
} commands[] = {
	{ "history", "RECORDING", "symbol kind since until full base json",
	  "Every change, in order", run_history },
	{ "text", "RECORDING SYMBOL|ADDRESS", "at length raw base json",
	  "Code as it stood at a time", run_text },
	{ "image", "RECORDING", "at output base json",
	  "An ELF file of kernel text at a time", run_image },
	{ "check", "RECORDING", "base json",
	  "Whether the stream is whole", run_check },
	{ "timeline", "RECORDING", "output base json",
	  "A trace for Perfetto", run_timeline },
	{ "ring", "FILE", "json",
	  "The records in a copy of flight_raw", run_ring },
	{ "status", "[FUNCTION]", "json",
	  "Who is attached where, on the running kernel", run_status },
};

static const char about_operands[] =
	"A RECORDING is what perf record --kcore -a wrote, or - for standard input.\n"
	"A TIME is in seconds as history prints them, or +SECONDS from the first change,\n"
	"or start, or end.";

static enum status print_usage(FILE *file)
{
	fputs("Usage: poketrace COMMAND [OPTION...]\n\n", file);
	for (const struct command *at = commands; at < commands + G_N_ELEMENTS(commands); at++)
		fprintf(file, "  %-9s%-26s%s\n", at->name, at->operands, at->summary);
	fprintf(file, "\n%s\n\n", about_operands);
	fputs("poketrace COMMAND --help lists the options, and poketrace --version the version.\n",
	      file);
	return file == stdout ? STATUS_OK : STATUS_ERROR;
}

static const struct command *find_command(const char *name)
{
	for (const struct command *at = commands; at < commands + G_N_ELEMENTS(commands); at++) {
		if (!strcmp(at->name, name))
			return at;
	}
	fail("'%s' is no command; see poketrace --help", name);
}

static bool takes_recording(const struct command *command)
{
	return g_str_has_prefix(command->operands, "RECORDING");
}

static void parse(const struct command *command, int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
	g_auto(GStrv) operands = g_strsplit(command->operands, " ", 0);
	g_auto(GStrv) names = g_strsplit(command->options, " ", 0);
	g_autofree char *title = g_strconcat("poketrace ", command->name, NULL);
	GOptionEntry entries[G_N_ELEMENTS(all_options) + 2] = {
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.operands },
	};
	unsigned int nr = 1, wanted = g_strv_length(operands);
	g_autoptr(GError) error = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(all_options); i++) {
		if (g_strv_contains((const char **)names, all_options[i].long_name))
			entries[nr++] = all_options[i];
	}
	g_set_prgname(title);
	g_option_context_add_main_entries(context, entries, NULL);
	g_option_context_set_summary(context, command->summary);
	if (takes_recording(command))
		g_option_context_set_description(context, about_operands);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		fail("%s; see %s --help", g_str_to_ascii(error->message, "C"), title);

	options.operands = options.operands ?: g_new0(char *, 1);
	nr = g_strv_length(options.operands);
	if (nr > wanted || nr + (*command->operands == '[') < wanted)
		fail("usage: %s %s", title, command->operands);
	if (!options.output && g_strv_contains((const char **)names, "output"))
		fail("%s needs -o FILE", command->name);
}

int main(int argc, char **argv)
{
	const struct command *command;

	setlocale(LC_CTYPE, "");
	if (argc < 2)
		return print_usage(stderr);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return print_usage(stdout);
	if (!strcmp(argv[1], "--version")) {
		puts("poketrace " VERSION);
		return end_output(STATUS_OK, NULL);
	}
	command = find_command(argv[1]);
	parse(command, argc - 1, argv + 1);
	if (!takes_recording(command))
		return command->run(&options, NULL);
	return command->run(&options, open_replay(*options.operands, options.base));
}
