// SPDX-License-Identifier: GPL-2.0
#include "call_line.h"

#define DEEPEST_INDENT	100

static const struct function *recorded_caller(const struct functions *functions,
					      const struct call *call)
{
	return functions->summary->lacks_returns && call->has_returned ?
	       functions->all->pdata[call->value] : NULL;
}

static void begin_line(const struct call_line *line, const char *duration)
{
	char text[TIME_SIZE];

	print_own_text(format_time(text, line->time), DIM, 0);
	fprintf(out, " %3u ", line->cpu);
	snprintf(text, sizeof(text), "%s/%u", line->name, line->pid);
	print_text(text, PLAIN, 22);
	putc_unlocked(' ', out);
	print_own_text(line->call.level ? level_name(line->call.level) : "", MAGENTA, 7);
	fprintf(out, "%10s  %*s", duration, 2 * MIN(line->depth, DEEPEST_INDENT), "");
}

void print_line(const struct functions *functions, const struct call_line *line)
{
	const struct call *call = &line->call;
	const struct function *caller =
		line->kind == LINE_OPENS ? NULL : recorded_caller(functions, call);
	char text[48] = ">";

	if (line->kind != LINE_OPENS && !caller)
		format_duration(text + !call->has_returned, call->duration);
	begin_line(line, line->kind == LINE_OPENS || caller ? "" : text);
	fputs_unlocked(line->kind == LINE_CLOSES ? "} " : "", out);
	fputs_unlocked(call->function->label, out);
	fputs_unlocked(line->kind == LINE_CLOSES ? "" : "()", out);
	if (line->kind == LINE_OPENS) {
		fputs_unlocked(call->beginning ? " { /* began earlier */" : " {", out);
	} else if (caller) {
		fprintf(out, " <- %s", caller->label);
	} else if (!call->has_returned) {
		fputs_unlocked(" /* no return was seen */", out);
	} else if (format_result(text, call->function, call->value)) {
		fputs_unlocked(" = ", out);
		print_own_text(text, error_in(call->function, call->value) ? RED : PLAIN, 0);
	}
	putc_unlocked('\n', out);
}

json_t *json_line(const struct functions *functions, const struct call_line *line)
{
	const struct call *call = &line->call;
	const bool has_value = call->has_returned && call->function->returns != RESULT__NOTHING;
	const unsigned int error = has_value ? error_in(call->function, call->value) : 0;
	const struct function *caller = recorded_caller(functions, call);
	const char *value = NULL;
	char result[48];
	json_t *item;

	if (has_value)
		value = format_result(result, call->function, call->value);
	item = json_pack("{s:o s:o s:I s:I s:I s:I s:I s:o s:i s:s s:s? s:i s:s? s:b s:b}",
			 "function", json_text(call->function->name),
			 "module", json_text(call->function->module),
			 "start", (json_int_t)call->start, "duration", (json_int_t)call->duration,
			 "asleep", (json_int_t)call->asleep, "cpu", (json_int_t)call->cpu,
			 "pid", (json_int_t)line->pid, "task", json_text(line->name),
			 "depth", (int)line->depth, "level", level_name(call->level),
			 "value", value, "errno", error, "error", error_name(error),
			 "began_earlier", call->beginning != BEGAN_HERE,
			 "returned", call->has_returned && !caller);
	if (caller)
		json_object_set_new(item, "caller", json_text(caller->name));
	return item;
}

void print_trigger(struct functions *functions, const StoredSnapshot *snapshot)
{
	g_autofree char *text = NULL;
	char time[TIME_SIZE];

	if (!snapshot->trigger)
		return;
	text = describe_trigger(functions, snapshot->trigger);
	fprintf(out, "# trigger at %s: %s\n", format_time(time, snapshot->until), text);
}
