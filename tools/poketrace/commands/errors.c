// SPDX-License-Identifier: GPL-2.0
/*
 * poketrace errors: where the error of each failed system call came from.
 *
 * An open call remembers, for each error, the last of its callees that returned it. If the call
 * then returns that error too, it has passed it on, and the chain grows by one. If it returns
 * anything else or nothing, it has handled the error, and the chain is dropped.
 */
#include "reading.h"

/**
 * struct link - a call that returned an error
 * @function: which
 * @error: the positive number
 * @is_partial: the call began before the records that we have of it
 * @from: the callee that gave it the error, or NULL if it was the first to return it
 * @next: the same caller's link for another error
 */
struct link {
	const struct function *function;
	unsigned int error;
	bool is_partial;
	struct link *from;
	struct link *next;
};

/* System calls that failed in the same way, and the first of them. */
struct failure {
	struct link *chain;
	uint64_t count;
	uint64_t time;
	unsigned int pid;
	char task[17];
};

struct errors {
	struct view view;
	unsigned int wanted;
	uint64_t nr_system_calls;
	GHashTable *by_chain;
	GPtrArray *failures;
};

static void free_links(struct link *link)
{
	for (struct link *next; link; link = next) {
		next = link->next;
		free_links(link->from);
		g_free(link);
	}
}

static void free_failure(void *failure)
{
	free_links(((struct failure *)failure)->chain);
	g_free(failure);
}

/* Takes the link for @error, or else that of @function, out of the list of @call. */
static struct link *take_link(struct call *call, unsigned int error,
			      const struct function *function)
{
	for (struct link **at = (struct link **)&call->data, *link; (link = *at);
	     at = &link->next) {
		if (link->error == error || link->function == function) {
			*at = g_steal_pointer(&link->next);
			return link;
		}
	}
	return NULL;
}

static guint hash_chain(const void *chain)
{
	guint hash = 0;

	for (const struct link *link = chain; link; link = link->from)
		hash = (hash * 31 + link->function->id) * 31 + link->error;
	return hash;
}

static gboolean is_same_chain(const void *a, const void *b)
{
	const struct link *left = a, *right = b;

	for (; left && right; left = left->from, right = right->from) {
		if (left->function != right->function || left->error != right->error ||
		    left->is_partial != right->is_partial)
			return false;
	}
	return left == right;
}

static void add_failure(struct errors *errors, const struct task *task, struct link *chain)
{
	struct failure *failure = g_hash_table_lookup(errors->by_chain, chain);

	if (failure || (errors->wanted && chain->error != errors->wanted)) {
		if (failure)
			failure->count++;
		free_links(chain);
		return;
	}
	failure = g_new(struct failure, 1);
	*failure = (struct failure) { chain, 1, task->now, task->pid };
	memcpy(failure->task, task->name, sizeof(failure->task));
	g_hash_table_insert(errors->by_chain, chain, failure);
	g_ptr_array_add(errors->failures, failure);
}

/* A system call's entry can call an inner function of nearly the same name. */
static bool is_system_call(const struct task *task, const struct call *call)
{
	if (!call->function->is_system_call || call->level)
		return false;
	for (const struct call *outer = task->stack; outer < call; outer++) {
		if (outer->function->is_system_call)
			return false;
	}
	return true;
}

static void leave(struct view *view, struct task *task, struct call *call)
{
	const unsigned int error = call->has_returned ? error_in(call->function, call->value) : 0;
	struct errors *errors = view_of(struct errors, view);
	struct call *caller = caller_of(task, call);
	struct link *link = NULL;

	if (error) {
		link = g_new(struct link, 1);
		*link = (struct link) {
			call->function, error, call->beginning, take_link(call, error, NULL)
		};
	}
	free_links(call->data);
	if (is_system_call(task, call)) {
		errors->nr_system_calls++;
		if (link)
			add_failure(errors, task, link);
	} else if (!caller || caller->level != call->level) {
		/* An interrupt returns nothing to the code that it has interrupted. */
		free_links(link);
	} else if (link) {
		free_links(take_link(caller, error, NULL));
		link->next = caller->data;
		caller->data = link;
	} else if (caller->data) {
		/* A second try that succeeds shows that the first one's error was handled. */
		free_links(take_link(caller, 0, call->function));
	}
}

static const char *name_of_system_call(const struct failure *failure)
{
	return strstr(failure->chain->function->name, "sys_") + strlen("sys_");
}

static const struct link *origin_of(const struct failure *failure)
{
	const struct link *link = failure->chain;

	while (link->from)
		link = link->from;
	return link;
}

static void print_failure(const struct failure *failure)
{
	g_autofree char *number = g_strdup_printf("error %u", failure->chain->error);
	const char *error = error_name(failure->chain->error) ?: number;
	const struct link *origin = origin_of(failure);
	char time[TIME_SIZE];
	int indent = 0;

	print_text(name_of_system_call(failure), PLAIN, 0);
	fputs(" failed with ", out);
	print_own_text(error, RED, 0);
	if (failure->count > 1)
		fprintf(out, " %lu times, first", failure->count);
	fprintf(out, " at %s in ", format_time(time, failure->time));
	print_text(failure->task, PLAIN, 0);
	fprintf(out, "/%u\n", failure->pid);
	for (const struct link *link = failure->chain; link != origin; link = link->from)
		fprintf(out, "%*s%s\n", indent += 2, "", link->function->label);
	fprintf(out, "%*s", indent + 2, "");
	print_own_text(origin->function->label, YELLOW, 0);
	fprintf(out,
		origin->is_partial ? "  <- %s came from here, or from a call not recorded\n\n" :
				     "  <- returned %s first\n\n",
		error);
}

static json_t *json_failure(const struct failure *failure)
{
	const struct link *origin = origin_of(failure);
	json_t *chain = json_array();

	for (const struct link *link = failure->chain; link; link = link->from)
		json_array_append_new(chain, json_text(link->function->name));
	return json_pack("{sosiss?sIsIsIsosososb}",
			 "system_call", json_text(name_of_system_call(failure)),
			 "errno", origin->error, "error", error_name(origin->error),
			 "count", (json_int_t)failure->count, "time", (json_int_t)failure->time,
			 "pid", (json_int_t)failure->pid, "task", json_text(failure->task),
			 "origin", json_text(origin->function->name), "chain", chain,
			 "partial", origin->is_partial);
}

static int by_time(const void *a, const void *b)
{
	const struct failure *left = *(struct failure **)a, *right = *(struct failure **)b;

	return (left->time > right->time) - (left->time < right->time);
}

enum status run_errors(const struct options *options, const struct call_file *file)
{
	g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(free_failure);
	g_autoptr(GHashTable) by_chain = g_hash_table_new(hash_chain, is_same_chain);
	struct errors errors = { { .leave = leave }, .by_chain = by_chain, .failures = failures };
	struct model model = begin_reading(options, file);

	need_returns(file, "errors");
	if (options->error)
		errors.wanted = parse_error("--errno", options->error);
	walk(&model, &errors.view);
	g_ptr_array_sort(failures, by_time);
	begin_output(options->json);
	if (options->json) {
		print_member("system_calls", json_integer(errors.nr_system_calls));
		begin_list("failures");
	}
	for (size_t i = 0; i < failures->len; i++) {
		if (options->json)
			print_item(json_failure(failures->pdata[i]));
		else
			print_failure(failures->pdata[i]);
	}
	if (options->json)
		end_list();
	if (!failures->len)
		note("none of the %lu system calls failed%s", errors.nr_system_calls,
		     errors.wanted ? " with that error" : "");
	if (!file->summary->has_types)
		note("the kernel had no BTF, so a function that returns nothing may get the blame");
	return end_reading(&model, failures->len ? STATUS_OK : STATUS_NO);
}
