// SPDX-License-Identifier: GPL-2.0
#include "common/units.h"
#include "running/names.h"
#include "triggers.h"

#define MOST_TRIGGERS	8

static void parse_each(GArray *triggers, StoredTrigger__Kind kind, const char *option, char **texts)
{
	for (char **text = texts; text && *text; text++) {
		const bool takes_value = kind != STORED_TRIGGER__KIND__CALL;
		g_auto(GStrv) parts = g_strsplit(*text, "=", 1 + takes_value);
		struct trigger trigger = { kind, option, g_strstrip(g_strdup(*parts ?: "")) };
		const char *value = *parts ? parts[1] : NULL;

		if (kind == STORED_TRIGGER__KIND__SLOW_RETURN && !value)
			fail("%s takes FUNCTION=TIME, as in vfs_write=5ms", option);
		if (value)
			trigger.number = kind == STORED_TRIGGER__KIND__FAILURE ?
					 parse_error(option, value) : parse_duration(option, value);
		g_array_append_val(triggers, trigger);
	}
}

GArray *parse_triggers(const struct options *options)
{
	static const struct trigger warning = { STORED_TRIGGER__KIND__WARNING };
	GArray *triggers = g_array_new(false, false, sizeof(struct trigger));

	parse_each(triggers, STORED_TRIGGER__KIND__CALL, "--on", options->on_calls);
	parse_each(triggers, STORED_TRIGGER__KIND__SLOW_RETURN, "--slower-than",
		   options->on_slow_calls);
	parse_each(triggers, STORED_TRIGGER__KIND__FAILURE, "--on-error", options->on_errors);
	if (options->on_warn)
		g_array_append_val(triggers, warning);
	if (triggers->len > MOST_TRIGGERS)
		fail("a recording can have at most %d triggers", MOST_TRIGGERS);
	return triggers;
}

/* The kernel has to be told how much of the register is the result. */
static const char *width_of_result(const struct trigger *trigger)
{
	Result kind;

	if (strpbrk(trigger->function, "*?[:"))
		fail("--on-error takes the name of one function, since what it returns has to be known");
	kind = result_of(read_results(), trigger->function);
	if (kind == RESULT__NOTHING || kind == RESULT__BYTE || kind == RESULT__SHORT)
		fail("--on-error: %s cannot return an error number; choose a function that it calls",
		     trigger->function);
	if (kind == RESULT__UNKNOWN)
		note("BTF does not say what %s returns, so it was taken for an int",
		     trigger->function);
	return kind == RESULT__POINTER ? "pointer" : kind == RESULT__LONG ? "long" : "int";
}

static int try_trigger(const struct session *session, const char *command, const char *pattern)
{
	return try_command(session, "%s %s", command, pattern);
}

static char *command_for(const struct trigger *trigger)
{
	if (trigger->kind == STORED_TRIGGER__KIND__FAILURE)
		return g_strdup_printf("failure %s %lu", width_of_result(trigger), trigger->number);
	if (trigger->kind == STORED_TRIGGER__KIND__SLOW_RETURN)
		return g_strdup_printf("slow %lu", trigger->number);
	return g_strdup("call");
}

void set_triggers(const struct session *session, const GArray *triggers, bool is_filtered)
{
	for (size_t i = 0; i < triggers->len; i++) {
		const struct trigger *trigger = &g_array_index(triggers, struct trigger, i);
		g_autofree char *command = command_for(trigger);

		if (!trigger->function) {
			give_command(session, "warning");
			continue;
		}
		add_functions(session, trigger->option, trigger->function, try_trigger, command);
		if (is_filtered)
			add_functions(session, trigger->option, trigger->function, try_adding,
				      "set_ftrace_filter");
	}
}
