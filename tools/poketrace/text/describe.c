// SPDX-License-Identifier: GPL-2.0
#include "describe.h"
#include "disassemble.h"

#define LONGEST_SHOWN 16

static const char * const action_names[] = {
	[ACTION_NAMED] = "named",
	[ACTION_UNNAMED] = "unnamed",
	[ACTION_WRITTEN] = "written",
	[ACTION_PATCHED] = "patched",
	[ACTION_ERASED] = "erased",
	[ACTION_LOST] = "lost",
};

void append_task(GString *text, const struct change *change)
{
	char tid[16];

	sprintf(tid, "/%d", change->tid);
	g_string_append(text, change->task ?: "?");
	g_string_append(text, tid);
}

void append_where(GString *text, const struct change *change)
{
	if (change->action == ACTION_LOST)
		return;
	append_place(text, &change->subject);
	if (change->subject.addr != change->place.addr)
		g_string_append(text, "'s stub");
}

bool is_summed_up(const struct change *change, const struct code *code)
{
	return code->len > LONGEST_SHOWN || (code->len && change->kind == KIND_MODULE &&
					     change->action != ACTION_PATCHED);
}

static void append_side(GString *text, const struct kernel *kernel, const struct change *change,
			const struct code *code)
{
	if (!code->len)
		g_string_append(text, "NULL");
	else if (is_summed_up(change, code))
		g_string_append_printf(text, "%zu bytes", code->len);
	else
		append_instructions(text, kernel, code, "; ");
}

static void append_calling(GString *text, const struct kernel *kernel, const struct code *code)
{
	g_autoptr(GString) callees = g_string_new(NULL);

	append_callees(callees, kernel, code);
	if (callees->len)
		g_string_append_printf(text, ", calling %s", callees->str);
}

void append_what(GString *text, const struct kernel *kernel, const struct change *change)
{
	switch (change->action) {
	case ACTION_LOST:
		g_string_append_printf(text, "perf lost %lu records here", change->size);
		return;
	case ACTION_NAMED:
		g_string_append_printf(text, "%s at 0x%lx, %lu bytes%s",
				       change->place.region->is_older ? "is already" : "comes",
				       change->place.addr, change->size,
				       change->too_large ? ", too large to be recorded" : "");
		return;
	case ACTION_UNNAMED:
		g_string_append(text, "goes");
		return;
	default:
		break;
	}
	append_side(text, kernel, change, &change->old);
	g_string_append(text, " -> ");
	append_side(text, kernel, change, &change->new);
	if (change->action == ACTION_WRITTEN &&
	    (change->kind == KIND_TRAMPOLINE || change->kind == KIND_BPF))
		append_calling(text, kernel, &change->new);
	if (change->match == MATCH_DIFFERS)
		g_string_append(text, " (the recording had other bytes here)");
}

static json_t *json_instructions(const struct kernel *kernel, const struct code *code)
{
	g_autoptr(GString) text = g_string_new(NULL);
	json_t *list = json_array();

	if (kernel->arch->is_pointer(code) || code->len < kernel->arch->alignment + 1) {
		append_instructions(text, kernel, code, "");
		json_array_append_new(list, json_text(text->str));
		return list;
	}
	for (struct code rest = *code; rest.len;) {
		size_t len = append_instruction(g_string_truncate(text, 0), kernel, &rest);

		json_array_append_new(list, json_text(text->str));
		rest = (struct code) { rest.addr + len, rest.bytes + len, rest.len - len };
	}
	return list;
}

static json_t *json_side(const struct kernel *kernel, const struct change *change,
			 const struct code *code, bool full)
{
	g_autoptr(GString) target = g_string_new(NULL);
	bool listed = full || !is_summed_up(change, code);

	if (!code->len)
		return json_null();
	if (kernel->arch->target(code))
		append_destination(target, kernel, kernel->arch->target(code));
	return json_pack("{s:o, s:o, s:o}", "bytes", json_bytes(code->bytes, code->len),
			 "instructions", listed ? json_instructions(kernel, code) : json_null(),
			 "target", json_text(target->len ? target->str : NULL));
}

json_t *json_change(const struct kernel *kernel, const struct change *change, bool full)
{
	json_int_t size = change->size ?: MAX(change->old.len, change->new.len);
	const struct region *region = change->subject.region;
	g_autoptr(GString) what = g_string_new(NULL);

	if (change->action == ACTION_LOST)
		return json_pack("{s:I, s:s, s:I}",
				 "time", (json_int_t)change->time,
				 "action", action_names[ACTION_LOST],
				 "records", size);
	append_what(what, kernel, change);
	return json_pack("{s:I, s:o, s:i, s:s, s:s, s:o, s:I, s:o, s:I, s:o, s:o, s:o, s:o}",
			 "time", (json_int_t)change->time,
			 "task", json_text(change->task),
			 "tid", change->tid,
			 "kind", kind_names[change->kind],
			 "action", action_names[change->action],
			 "address", json_address(change->place.addr),
			 "size", size,
			 "symbol", json_text(change->subject.symbol),
			 "offset", (json_int_t)change->subject.offset,
			 "module", json_text(region ? region->module : NULL),
			 "old", json_side(kernel, change, &change->old, full),
			 "new", json_side(kernel, change, &change->new, full),
			 "description", json_text(what->str));
}
