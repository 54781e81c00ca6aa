#include "export/extract/scope.h"

#include "export/extract/sleeps.h"
#include "format/script_frames.h"
#include "import/tracer.h"
#include "model/scripts.h"
#include "profile/spans.h"

struct inheritance_key {
	uint64_t process, position;
};

struct inheritance_search {
	struct extract_scope *scope;
	struct tracer *tracer;
	struct index seen;
	bool unwound;
};

uint64_t scope_moment(const struct extract_scope *scope, const struct record_body *body,
		      uint64_t position)
{
	uint64_t time_ns = body->origin.time_ns;

	return model_moment(profile_model(scope->profile), time_ns == UINT64_MAX ? 0 : time_ns,
			    position);
}

struct kept_process *scope_find_process(const struct extract_scope *scope, uint32_t pid,
					uint64_t moment)
{
	struct thread thread =
		model_find_thread(profile_model(scope->profile), pid, pid, moment, NULL, NULL);
	struct process_key key = { pid, thread.pid_use };
	uint32_t id = index_find(&scope->process_keys, &key, sizeof key);

	return id == NO_ID ? NULL : &scope->processes[id];
}

bool scope_has_sample(const struct extract_scope *scope, uint32_t first_row)
{
	const uint64_t *positions = scope->profile->samples.position;

	for (uint32_t row = first_row;
	     row < scope->profile->recorded_rows && positions[row] == positions[first_row]; row++)
		if (scope->chosen[row])
			return true;
	return false;
}

static struct process_key process_of_row(const struct profile *profile, uint32_t row)
{
	const struct task *task = profile_row_task(profile, row);

	return (struct process_key){ task->pid, task->pid_use };
}

/* A row of a derived event stands for the sample that it was derived from. */
static void choose_rows(struct extract_scope *scope)
{
	const struct profile *profile = scope->profile;

	for (uint32_t i = 0; i < scope->view->row_count; i++) {
		uint32_t row = scope->view->rows[i];

		if (row >= profile->recorded_rows)
			row = profile_find_row(profile, profile->sources,
					       profile->samples.position[row]);
		if (row != NO_ID)
			scope->chosen[row] = true;
	}
}

/* A row that the selection excludes is written without its stack. */
static void need_row(struct extract_scope *scope, uint32_t row, bool *allowed)
{
	const struct profile *profile = scope->profile;
	struct task task = *profile_row_task(profile, row);

	task.name = profile->threads[profile->samples.thread[row]].name;
	scope->stripped[row] = true;
	allowed[row] = view_keeps_stack(scope->view, row) &&
		       view_keeps_activity(scope->view, &task, profile->samples.cpu[row],
					   profile->samples.time_ns[row]);
}

/*
 * A wait needs its wake-up, and a span its end; otherwise a later one would end it. The end of a
 * nested span also needs its start. If the user names a recorded event, only that event is kept.
 */
static void complete_spans(struct extract_scope *scope)
{
	const struct profile *profile = scope->profile;
	g_autofree bool *allowed = big_new(bool, profile->recorded_rows);

	if (scope->view->selection->event && !view_event(scope->view)->derived)
		return;
	for (uint32_t row = profile->recorded_rows; row < profile->samples.count; row++) {
		const struct row_link *link = profile_row_link(profile, row);

		if (!link || link->closer == NO_ID)
			continue;
		if (scope->chosen[link->opener])
			need_row(scope, link->closer, allowed);
		else if (scope->chosen[link->closer] &&
			 !profile->events[profile->samples.event[row]].labels[0])
			need_row(scope, link->opener, allowed);
	}
	for (uint32_t row = 0; row < profile->recorded_rows; row++) {
		scope->chosen[row] |= allowed[row];
		scope->stripped[row] &= !scope->chosen[row];
	}
}

static void find_processes(struct extract_scope *scope)
{
	for (uint32_t row = 0; row < scope->profile->recorded_rows; row++) {
		if (!scope->chosen[row])
			continue;

		struct process_key key = process_of_row(scope->profile, row);

		index_intern(&scope->process_keys, &key, sizeof key);
	}
	scope->processes = g_new0(struct kept_process, scope->process_keys.count);
}

static bool starts_process(const struct record_body *body)
{
	return body->type == PERF_RECORD_FORK && body->task.pid != body->task.ppid &&
	       body->task.pid == body->task.tid && !(body->misc & PERF_RECORD_MISC_FORK_EXEC);
}

/* Notes when the kept processes were forked. */
static void read_forks(struct extract_scope *scope)
{
	const struct recording *recording = profile_recording(scope->profile);

	for (guint i = 0; i < recording->side_records->len; i++) {
		struct record record = recording_record_at(
			recording, g_array_index(recording->side_records, uint64_t, i));
		struct record_body body;

		if (record.type != PERF_RECORD_FORK || !record_decode(recording, &record, &body))
			continue;

		uint64_t moment = scope_moment(scope, &body, record.position);
		struct kept_process *process = scope_find_process(scope, body.task.pid, moment);

		if (!process || moment == 0 || !starts_process(&body))
			continue;
		process->birth = moment;
		process->birth_position = record.position;
		if (!process->inherited)
			process->inherited = g_array_new(false, false, sizeof(struct inheritance));
	}
}

static void inherit(struct inheritance_search *search, struct kept_process *process,
		    const struct mapping *mapping)
{
	if (!mapping || mapping->object == NO_ID || mapping->moment > process->birth)
		return;

	const struct object *object =
		model_object(profile_model(search->scope->profile), mapping->object);
	struct inheritance_key key = { (uint64_t)(process - search->scope->processes),
				       mapping->position };
	uint32_t known = search->seen.count;

	if (!object_in_kernel(object) && object->kind != OBJECT_SCRIPT &&
	    index_intern(&search->seen, &key, sizeof key) == known)
		g_array_append_vals(process->inherited,
				    &(struct inheritance){ mapping->moment, mapping->position }, 1);
}

/* An unwinder needs more mappings than those that hold the frames. */
static void inherit_all(struct inheritance_search *search, struct kept_process *process,
			uint32_t pid)
{
	const struct model *model = profile_model(search->scope->profile);
	struct thread child = model_find_thread(model, pid, pid, process->birth, NULL, NULL);
	g_autoptr(GArray) mappings = model_list_mappings(model, child.space, process->birth);

	for (guint i = 0; i < mappings->len; i++)
		inherit(search, process, &g_array_index(mappings, struct mapping, i));
	process->inherits_all = true;
}

static void inherit_for_sample(struct inheritance_search *search, struct kept_process *process,
			       uint32_t row, const struct sample *sample)
{
	const struct profile *profile = search->scope->profile;
	const struct model *model = profile_model(profile);
	uint32_t space = profile->threads[profile->samples.thread[row]].space;
	uint64_t moment =
		model_moment(model, sample->origin.time_ns, profile->samples.position[row]);

	if (sample->user_stack.size && !search->unwound) {
		if (!process->inherits_all)
			inherit_all(search, process, profile_row_task(profile, row)->pid);
		return;
	}

	struct trace trace = tracer_run(search->tracer, row);

	for (size_t i = 0; i < trace.count; i++)
		inherit(search, process, trace.frames[i].mapping);
	/* The trace lacks an interpreter's own frames. */
	for (size_t i = 0; model_has_scripts(model) && i < sample->callchain.count; i++)
		inherit(search, process,
			model_find_region(model, space, words_get(sample->callchain, i), moment)
				.mapping);
	inherit(search, process, model_find_region(model, space, sample->ip, moment).mapping);
	inherit(search, process, model_find_region(model, space, sample->addr, moment).mapping);
	for (size_t i = 0; i < sample->branches.count / 3; i++) {
		struct branch branch = sample_branch(sample, i);

		inherit(search, process,
			model_find_region(model, space, branch.from, moment).mapping);
		inherit(search, process,
			model_find_region(model, space, branch.to, moment).mapping);
	}
}

static int compare_inheritances(const void *left, const void *right)
{
	const struct inheritance *a = left, *b = right;

	return a->moment != b->moment ? COMPARE(a->moment, b->moment)
				      : COMPARE(a->position, b->position);
}

static void note_script_functions(struct extract_scope *scope, struct words chain)
{
	for (size_t i = 0; i < chain.count; i++)
		if (is_script_address(words_get(chain, i)))
			index_intern(&scope->scripts,
				     &(uint32_t){ script_number(words_get(chain, i)) },
				     sizeof(uint32_t));
}

static void read_samples(struct extract_scope *scope, bool unwound)
{
	OWNED(tracer) *tracer = tracer_new(scope->profile);
	struct inheritance_search search = { .scope = scope, .tracer = tracer, .unwound = unwound };

	index_init(&search.seen, sizeof(struct inheritance_key));
	for (uint32_t row = 0; row < scope->profile->recorded_rows; row++) {
		if (!scope->chosen[row])
			continue;

		struct process_key key = process_of_row(scope->profile, row);
		struct kept_process *process =
			&scope->processes[index_find(&scope->process_keys, &key, sizeof key)];
		struct sample sample;

		profile_row_sample(scope->profile, row, &sample);
		index_intern(&scope->cgroups, &sample.cgroup, sizeof sample.cgroup);
		if (!scope->stripped[row])
			note_script_functions(scope, sample.callchain);
		if (process->inherited)
			inherit_for_sample(&search, process, row, &sample);
	}
	index_fini(&search.seen);
	for (uint32_t id = 0; id < scope->process_keys.count; id++)
		if (scope->processes[id].inherited)
			g_array_sort(scope->processes[id].inherited, compare_inheritances);
}

void scope_init(struct extract_scope *scope, const struct view *view, bool unwound)
{
	*scope = (struct extract_scope){
		.view = view,
		.profile = view->profile,
		.whole = !view->filtered && !view->selection->event && !view->profile->partial &&
			 !view_event(view)->custom,
		.chosen = big_new(bool, view->profile->recorded_rows),
		.stripped = big_new(bool, view->profile->recorded_rows),
		.paths = g_hash_table_new(g_str_hash, g_str_equal),
	};
	index_init(&scope->process_keys, sizeof(struct process_key));
	index_init(&scope->scripts, sizeof(uint32_t));
	index_init(&scope->cgroups, sizeof(uint64_t));
	choose_rows(scope);
	if (scope->whole)
		return;
	sleeps_choose(scope);
	complete_spans(scope);
	find_processes(scope);
	read_forks(scope);
	read_samples(scope, unwound);
}

void scope_fini(struct extract_scope *scope)
{
	for (uint32_t id = 0; id < scope->process_keys.count; id++)
		g_clear_pointer(&scope->processes[id].inherited, g_array_unref);
	g_free(scope->processes);
	g_free(scope->chosen);
	g_free(scope->stripped);
	index_fini(&scope->process_keys);
	index_fini(&scope->scripts);
	index_fini(&scope->cgroups);
	g_hash_table_unref(scope->paths);
}
