#include "cli/stacks.h"

#include "base/json.h"

enum {
	NAMED_THREADS = 6,
	NAMED_PROCESSES = 20,
	NAMED_TARGETS = 3,
};

struct stacks_page {
	const struct thread_dump *dump;
	GHashTable *by_tid;
	struct output *output;
};

static const struct dumped_thread *thread_at(const struct thread_dump *dump, guint index)
{
	return &g_array_index(dump->threads, struct dumped_thread, index);
}

static const char *state_text(const struct dumped_thread *thread)
{
	return thread->state == THREAD_RUNNABLE ? "running"
	       : thread->state                  ? thread_state_name(thread->state)
						: "waking";
}

static void write_name(const struct stacks_page *page, uint32_t tid)
{
	const struct dumped_thread *thread =
		g_hash_table_lookup(page->by_tid, GUINT_TO_POINTER(tid));

	output_printable(page->output, thread ? thread->name : "");
	output_printf(page->output, thread ? " (%u)" : "%u", tid);
}

static void write_processes(const struct stacks_page *page)
{
	const struct thread_dump *dump = page->dump;
	guint count = 0;

	for (guint first = 0, end = 0; first < dump->threads->len; first = end) {
		const struct dumped_thread *thread = thread_at(dump, first);

		while (end < dump->threads->len && thread_at(dump, end)->pid == thread->pid)
			end++;
		if (count++ >= NAMED_PROCESSES)
			continue;
		output_printf(page->output, "Process %u, %s thread%s: ", thread->pid,
			      text_count(end - first).text, end - first == 1 ? "" : "s");
		output_printable(page->output, thread->command ? thread->command : thread->name);
		output_char(page->output, '\n');
	}
	if (count > NAMED_PROCESSES)
		output_printf(page->output, "and %s more\n",
			      text_count(count - NAMED_PROCESSES).text);
}

static void write_deadlock(const struct stacks_page *page, const GArray *cycle)
{
	output_text(page->output, "\nDeadlock: ");
	for (guint i = 0; i <= cycle->len; i++) {
		output_text(page->output, i == 0   ? ""
					  : i == 1 ? " waits for "
						   : ", which waits for ");
		write_name(page, g_array_index(cycle, uint32_t, i % cycle->len));
	}
	output_char(page->output, '\n');
}

static char *place_of(const struct dumped_thread *thread)
{
	GString *key = g_string_new(NULL);
	const GArray *frames = thread->stack ? thread->stack->frames : NULL;

	g_string_printf(key, "%d %p %p %p %u", thread->state, (const void *)thread->syscall,
			(const void *)thread->kernel, (const void *)thread->wait,
			thread->waits_for);
	for (guint i = 0; frames && i < frames->len; i++)
		g_string_append_printf(
			key, " %p",
			(const void *)g_array_index(frames, struct dumped_frame, i).name);
	return g_string_free(key, false);
}

static int interest(const struct dumped_thread *thread)
{
	return thread->in_deadlock                       ? 4
	       : thread->state == THREAD_UNINTERRUPTIBLE ? 3
	       : thread->state != THREAD_SLEEPING        ? 2
							 : thread->wait != NULL;
}

/* A large group is mostly a pool that has nothing to do. */
static int compare_groups(const void *left, const void *right)
{
	const GPtrArray *a = *(GPtrArray *const *)left, *b = *(GPtrArray *const *)right;
	int order = COMPARE(interest(b->pdata[0]), interest(a->pdata[0]));

	return order ? order : COMPARE(a->len, b->len);
}

static GPtrArray *group_threads(const struct thread_dump *dump)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_place =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < dump->threads->len; i++) {
		g_autofree char *place = place_of(thread_at(dump, i));
		GPtrArray *group = g_hash_table_lookup(by_place, place);

		if (!group) {
			g_ptr_array_add(groups, group = g_ptr_array_new());
			g_hash_table_insert(by_place, g_steal_pointer(&place), group);
		}
		g_ptr_array_add(group, (void *)thread_at(dump, i));
	}
	g_ptr_array_sort(groups, compare_groups);
	return groups;
}

static void write_targets(const GPtrArray *group, struct output *output)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < group->len; i++) {
		const char *target = ((const struct dumped_thread *)group->pdata[i])->target;

		if (!target || !g_hash_table_add(seen, (char *)target) ||
		    g_hash_table_size(seen) > NAMED_TARGETS)
			continue;
		output_text(output, g_hash_table_size(seen) == 1 ? " on " : "; ");
		output_printable(output, target);
	}
	if (g_hash_table_size(seen) > NAMED_TARGETS)
		output_printf(output, " and %u more", g_hash_table_size(seen) - NAMED_TARGETS);
}

static void write_stack(const struct dumped_stack *stack, struct output *output)
{
	for (guint i = 0; i < stack->frames->len; i++) {
		const struct dumped_frame *frame =
			&g_array_index(stack->frames, struct dumped_frame, i);

		output_text(output, "    ");
		output_printable(output, frame->name);
		output_text(output, "  in ");
		output_printable(output, frame->object);
		output_char(output, '\n');
	}
	if (stack->cut)
		output_printf(output, "    cut short: %s\n", stack->cut);
}

static void write_group(const struct stacks_page *page, const GPtrArray *group)
{
	const struct dumped_thread *thread = group->pdata[0];
	struct output *output = page->output;

	output_char(output, '\n');
	if (group->len > 1)
		output_printf(output, "%s threads: ", text_count(group->len).text);
	for (guint i = 0; i < MIN(group->len, NAMED_THREADS); i++) {
		output_text(output, i ? ", " : "");
		write_name(page, ((const struct dumped_thread *)group->pdata[i])->tid);
	}
	output_printf(output, "%s\n  %s", group->len > NAMED_THREADS ? " and others" : "",
		      state_text(thread));
	if (thread->syscall)
		output_printf(output, " in %s", thread->syscall);
	write_targets(group, output);
	if (thread->kernel)
		output_printf(output, ", at the kernel's %s", thread->kernel);
	if (thread->wait)
		output_printf(output, ", for %s%s", thread->wait, thread->waits_for ? " " : "");
	if (thread->waits_for)
		write_name(page, thread->waits_for);
	output_char(output, '\n');
	if (thread->stack)
		write_stack(thread->stack, output);
}

void stacks_write_text(const struct thread_dump *dump, struct output *output)
{
	g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) groups = group_threads(dump);
	struct stacks_page page = { .dump = dump, .by_tid = by_tid, .output = output };

	for (guint i = 0; i < dump->threads->len; i++)
		g_hash_table_insert(by_tid, GUINT_TO_POINTER(thread_at(dump, i)->tid),
				    (void *)thread_at(dump, i));
	write_processes(&page);
	for (guint i = 0; i < dump->deadlocks->len; i++)
		write_deadlock(&page, dump->deadlocks->pdata[i]);
	for (guint i = 0; i < groups->len; i++)
		write_group(&page, groups->pdata[i]);
}

static void write_json_thread(struct json *json, const struct dumped_thread *thread)
{
	const struct dumped_stack *stack = thread->stack;

	json_break_line(json);
	json_open(json, NULL, '{');
	json_unsigned(json, "pid", thread->pid);
	json_unsigned(json, "tid", thread->tid);
	json_string(json, "comm", thread->name);
	json_string(json, "command", thread->command);
	json_string(json, "state", state_text(thread));
	json_string(json, "syscall", thread->syscall);
	json_string(json, "target", thread->target);
	json_string(json, "wchan", thread->kernel);
	if (thread->waits_for)
		json_unsigned(json, "waits_for", thread->waits_for);
	else
		json_string(json, "waits_for", NULL);
	json_open(json, "stack", '[');
	for (guint i = 0; stack && i < stack->frames->len; i++)
		json_string(json, NULL, g_array_index(stack->frames, struct dumped_frame, i).name);
	json_close(json, ']');
	json_string(json, "cut", stack ? stack->cut : NULL);
	json_close(json, '}');
}

void stacks_write_json(const struct thread_dump *dump, struct output *output)
{
	struct json json = { .output = output };

	json_open(&json, NULL, '{');
	json_open(&json, "threads", '[');
	for (guint i = 0; i < dump->threads->len; i++)
		write_json_thread(&json, thread_at(dump, i));
	json_close(&json, ']');
	json_open(&json, "deadlocks", '[');
	for (guint i = 0; i < dump->deadlocks->len; i++) {
		const GArray *cycle = dump->deadlocks->pdata[i];

		json_open(&json, NULL, '[');
		for (guint at = 0; at < cycle->len; at++)
			json_unsigned(&json, NULL, g_array_index(cycle, uint32_t, at));
		json_close(&json, ']');
	}
	json_close(&json, ']');
	json_finish(&json);
}
