// SPDX-License-Identifier: GPL-2.0
/* Opening, reading and closing set_ftrace_filter and the files like it. */
#include <linux/slab.h>

#include "../api/filters.h"
#include "../sites/names.h"
#include "../update/selection.h"
#include "editor.h"
#include "files.h"
#include "probe.h"

/*
 * A read gives a banner at position 0, then one position for each site, one for all waiting
 * patterns, and one for each function command.
 */
static unsigned int first_command_line(const struct poketrace_editor *editor)
{
	return editor->draft.sites.nr + 2;
}

static bool shows_commands(const struct poketrace_editor *editor)
{
	return editor->tr && !editor->is_notrace;
}

static void *line_at(struct seq_file *m, loff_t pos)
{
	struct poketrace_editor *editor = m->private;

	if (pos < first_command_line(editor))
		return editor;
	pos -= first_command_line(editor);
	return shows_commands(editor) && pos < poketrace_probe_lines(editor->tr) ? editor : NULL;
}

/* The three locks that this takes stay held until filter_stop(). */
static void *filter_start(struct seq_file *m, loff_t *pos)
	__acquires(&ftrace_lock)
{
	struct poketrace_editor *editor = m->private;

	mutex_lock(&editor->lock);
	mutex_lock(&poketrace_probe_lock);
	mutex_lock(&ftrace_lock);
	__acquire(&ftrace_lock);
	editor->line = *pos;
	return line_at(m, *pos);
}

static void *filter_next(struct seq_file *m, void *v, loff_t *pos)
{
	struct poketrace_editor *editor = v;

	editor->line = ++*pos;
	return line_at(m, *pos);
}

static void filter_stop(struct seq_file *m, void *v)
	__releases(&ftrace_lock)
{
	struct poketrace_editor *editor = m->private;

	__release(&ftrace_lock);
	mutex_unlock(&ftrace_lock);
	mutex_unlock(&poketrace_probe_lock);
	mutex_unlock(&editor->lock);
}

static void show_banner(struct seq_file *m, const struct poketrace_editor *editor)
{
	const struct poketrace_draft *draft = &editor->draft;

	if (draft->sites.nr)
		return;
	if (editor->is_notrace)
		seq_puts(m, "#### no functions disabled ####\n");
	else if (!draft->empty_means_none && !poketrace_is_waiting(&draft->waiting))
		seq_puts(m, "#### all functions enabled ####\n");
}

static void show_site(struct seq_file *m, unsigned long ip)
{
	struct poketrace_text *text;
	struct poketrace_site *site = poketrace_site_at(ip, &text);

	if (site) {
		poketrace_print_site(m, text, site);
		seq_putc(m, '\n');
	}
}

static int filter_show(struct seq_file *m, void *v)
{
	struct poketrace_editor *editor = v;
	const struct poketrace_draft *draft = &editor->draft;

	if (!editor->line)
		show_banner(m, editor);
	else if (editor->line <= draft->sites.nr)
		show_site(m, draft->sites.ips[editor->line - 1]);
	else if (editor->line < first_command_line(editor))
		poketrace_waiting_show(m, &draft->waiting);
	else
		poketrace_show_probe(m, editor->tr, editor->line - first_command_line(editor));
	return 0;
}

static const struct seq_operations filter_seq_ops = {
	.start = filter_start,
	.next = filter_next,
	.stop = filter_stop,
	.show = filter_show,
};

static int start_draft(struct poketrace_editor *editor, const struct file *file)
{
	guard(mutex)(&ftrace_lock);
	poketrace_ops_init(editor->ops);
	if (file->f_mode & FMODE_WRITE && file->f_flags & O_TRUNC)
		return poketrace_draft_copy(&editor->draft, NULL);
	return poketrace_draft_from(&editor->draft, editor->ops, editor->is_notrace);
}

static int open_editor(struct trace_array *tr, struct ftrace_ops *ops, bool is_notrace,
		       struct file *file)
{
	fmode_t can_pwrite = file->f_mode & FMODE_PWRITE;
	struct poketrace_editor *editor;
	int err;

	editor = __seq_open_private(file, &filter_seq_ops, sizeof(*editor));
	if (!editor)
		return -ENOMEM;
	file->f_mode |= can_pwrite;

	mutex_init(&editor->lock);
	editor->name = file->f_path.dentry->d_name.name;
	editor->tr = tr;
	editor->ops = ops;
	editor->is_notrace = is_notrace;
	editor->is_graph = IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER) && ops == &poketrace_graph_sets;
	err = start_draft(editor, file);
	if (err)
		seq_release_private(file_inode(file), file);
	return err;
}

/*
 * If @tr and @ops are both NULL, this opens the top level's file. If only @tr is, @ops belongs to a
 * client that has no trace array, such as the stack tracer.
 */
int ftrace_regex_open(struct trace_array *tr, struct ftrace_ops *ops, int flag,
		      struct inode *inode, struct file *file)
{
	int err;

	if (!tr && !ops)
		tr = global_ops.private;
	if (ftrace_is_dead() || tracing_check_open_get_tr(tr))
		return -ENODEV;
	err = open_editor(tr, ops ?: tr->ops, flag & FTRACE_ITER_NOTRACE, file);
	if (err && tr)
		trace_array_put(tr);
	return err;
}

static struct poketrace_editor *editor_of(struct file *file)
{
	return ((struct seq_file *)file->private_data)->private;
}

ssize_t ftrace_filter_write(struct file *file, const char __user *ubuf, size_t cnt, loff_t *ppos)
{
	ssize_t done = poketrace_editor_write(editor_of(file), ubuf, cnt);

	if (done > 0)
		*ppos += done;
	return done;
}

int ftrace_regex_release(struct inode *inode, struct file *file)
{
	struct poketrace_editor *editor = editor_of(file);

	if (file->f_mode & FMODE_WRITE)
		poketrace_editor_publish(editor);
	poketrace_draft_free(&editor->draft);
	poketrace_ips_free(&editor->changed);
	if (editor->tr)
		trace_array_put(editor->tr);
	return seq_release_private(inode, file);
}

#define EDITOR_FOPS(open_file) {		\
	.open = open_file,			\
	.read = seq_read,			\
	.write = ftrace_filter_write,		\
	.llseek = tracing_lseek,		\
	.release = ftrace_regex_release,	\
}

static int filter_open(struct inode *inode, struct file *file)
{
	return ftrace_regex_open(inode->i_private, NULL, FTRACE_ITER_FILTER, inode, file);
}

static int notrace_open(struct inode *inode, struct file *file)
{
	return ftrace_regex_open(inode->i_private, NULL, FTRACE_ITER_NOTRACE, inode, file);
}

const struct file_operations poketrace_filter_fops = EDITOR_FOPS(filter_open);
const struct file_operations poketrace_notrace_fops = EDITOR_FOPS(notrace_open);

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
static int graph_filter_open(struct inode *inode, struct file *file)
{
	return tracing_check_open_get_tr(NULL) ?:
	       open_editor(NULL, &poketrace_graph_sets, false, file);
}

static int graph_notrace_open(struct inode *inode, struct file *file)
{
	return tracing_check_open_get_tr(NULL) ?:
	       open_editor(NULL, &poketrace_graph_sets, true, file);
}

const struct file_operations poketrace_graph_filter_fops = EDITOR_FOPS(graph_filter_open);
const struct file_operations poketrace_graph_notrace_fops = EDITOR_FOPS(graph_notrace_open);
#endif
