#include "live/carry.h"

#include "base/index.h"
#include "base/sort.h"
#include "base/text.h"
#include "format/own_records.h"
#include "model/files.h"

enum {
	/* Samples from the exit path come after the EXIT record. */
	EXIT_GRACE_NS = 1000000000,
	/* A record is never older than those of two rounds before. */
	ROUNDS_OF_DISORDER = 3,
};

/* The last owner of a tid. */
struct carried_thread {
	uint32_t pid, tid;
	uint32_t parent;        /* the process that forked it; 0 if no record tells */
	uint64_t seen, created; /* its last COMM or FORK, and that FORK */
	uint64_t exited;        /* 0 while it lives */
	uint64_t namespaces;    /* the position of its last such record, or 0 */
	struct origin origin;   /* of one of its records */
};

struct carry {
	const struct model *model;
	const struct recording *recording;
	uint64_t position;
	uint64_t moment; /* just before the oldest kept record */
	uint64_t newest_moment;
	size_t first_block; /* the first that is kept */

	GHashTable *threads;         /* struct carried_thread, by tid */
	GHashTable *living;          /* pids */
	GHashTable *sampled_cgroups; /* NULL until needed */
	GArray *commands;            /* struct record */
	bool has_namespaces;

	GString *out;
	GArray *bodies;  /* struct record_body, to be written by time */
	GArray *moments; /* theirs */
};

static uint64_t moment_of(const struct carry *carry, const struct record *record)
{
	uint64_t time_ns = record_origin(carry->recording, record).time_ns;

	return model_moment(carry->model, time_ns == UINT64_MAX ? 0 : time_ns, record->position);
}

static void find_moment(struct carry *carry)
{
	const struct recording *recording = carry->recording;
	unsigned rounds = 0;

	while (carry->first_block < recording->block_count &&
	       recording->blocks[carry->first_block].position < carry->position)
		carry->first_block++;
	carry->moment = UINT64_MAX - 1;
	for (size_t i = carry->first_block;
	     i < recording->block_count && rounds < ROUNDS_OF_DISORDER; i++) {
		for (struct record record = { 0 };
		     block_next_record(recording, &recording->blocks[i], &record);) {
			rounds += record.type == RECORD_FINISHED_ROUND;
			if (record.type < RECORD_FIRST_USER_TYPE)
				carry->moment = MIN(carry->moment, moment_of(carry, &record) - 1);
		}
	}
}

static void add_body(struct carry *carry, struct record_body body, uint64_t moment)
{
	body.origin.time_ns = moment;
	g_array_append_val(carry->bodies, body);
	g_array_append_val(carry->moments, moment);
}

static bool decode_at(const struct carry *carry, uint64_t position, struct record_body *body)
{
	struct record record = recording_record_at(carry->recording, position);

	return record_decode(carry->recording, &record, body);
}

static struct carried_thread *thread_of(struct carry *carry, uint32_t pid, uint32_t tid,
					const struct origin *origin)
{
	struct carried_thread *thread = g_hash_table_lookup(carry->threads, GUINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_memdup2(&(struct carried_thread){ pid, tid, .origin = *origin },
				   sizeof *thread);
		g_hash_table_insert(carry->threads, GUINT_TO_POINTER(tid), thread);
	}
	return thread;
}

static void note_task(struct carry *carry, const struct record_body *body, uint64_t moment)
{
	bool named = body->type == PERF_RECORD_COMM;
	uint32_t pid = named ? body->comm.pid : body->task.pid;
	struct carried_thread *thread =
		thread_of(carry, pid, named ? body->comm.tid : body->task.tid, &body->origin);

	if (body->type == PERF_RECORD_EXIT) {
		thread->exited = MAX(thread->exited, moment);
		return;
	}
	if (moment >= thread->seen) {
		thread->seen = moment;
		thread->pid = pid;
	}
	if (!named && moment >= thread->created) {
		thread->created = moment;
		thread->parent = body->task.ppid;
	}
}

static bool cgroup_was_sampled(struct carry *carry, uint64_t id)
{
	const struct recording *recording = carry->recording;

	if (carry->sampled_cgroups)
		return g_hash_table_contains(carry->sampled_cgroups, &id);
	carry->sampled_cgroups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	for (size_t i = carry->first_block; i < recording->block_count; i++) {
		struct sample sample;

		for (struct record record = { 0 };
		     block_next_record(recording, &recording->blocks[i], &record);)
			if (record.type == PERF_RECORD_SAMPLE &&
			    sample_decode(recording, &record, &sample) &&
			    !g_hash_table_contains(carry->sampled_cgroups, &sample.cgroup))
				g_hash_table_add(carry->sampled_cgroups,
						 g_memdup2(&sample.cgroup, sizeof id));
	}
	return g_hash_table_contains(carry->sampled_cgroups, &id);
}

/* No record tells of a cgroup's end. */
static bool cgroup_is_needed(struct carry *carry, const struct cgroup_record *cgroup)
{
	static const char *const mounts[] = { "", "/perf_event", "/unified" };

	for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
		g_autofree char *path =
			g_strconcat("/sys/fs/cgroup", mounts[i], cgroup->path, NULL);

		if (g_file_test(path, G_FILE_TEST_IS_DIR))
			return true;
	}
	return cgroup_was_sampled(carry, cgroup->id);
}

/* Collects the state from a kernel record. Returns true if the record is kept unchanged. */
static bool note_record(struct carry *carry, const struct record_body *body, uint64_t position,
			uint64_t moment)
{
	const struct mapping *mapping;

	switch (body->type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		note_task(carry, body, moment);
		return false;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if ((body->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
			return true;
		thread_of(carry, body->mmap.pid, body->mmap.pid, &body->origin);
		return false;
	case PERF_RECORD_KSYMBOL:
		mapping = model_find_region(carry->model, KERNEL_SPACE, body->ksymbol.address,
					    carry->moment)
				  .mapping;
		return mapping && mapping->position == position;
	case PERF_RECORD_CGROUP:
		return cgroup_is_needed(carry, &body->cgroup);
	case PERF_RECORD_NAMESPACES:
		thread_of(carry, body->thread.pid, body->thread.tid, &body->origin)->namespaces =
			position;
		/* The first one tells the model which namespace is not a container's. */
		return !carry->has_namespaces && (carry->has_namespaces = true);
	default:
		return false;
	}
}

/* These of perf's own records repeat. The others describe the recording once. */
static bool is_repeated(uint32_t type)
{
	return type == RECORD_FINISHED_ROUND || type == RECORD_AUXTRACE ||
	       type == RECORD_BPF_METADATA;
}

static void note_tool_record(struct carry *carry, const struct record *record)
{
	struct record_body body;
	bool is_update = record->type == RECORD_EVENT_UPDATE &&
			 record_decode(carry->recording, record, &body);

	if (is_update && record_is_update(&body, COMMAND_KIND))
		g_array_append_vals(carry->commands, record, 1);
	else if (!is_repeated(record->type) &&
		 !(is_update && record_is_update(&body, CPU_LIMIT_KIND)))
		text_append(carry->out, record->bytes, record->size);
}

static void read_records(struct carry *carry)
{
	const GArray *positions = carry->recording->side_records;

	for (guint i = 0; i < positions->len; i++) {
		struct record record = recording_record_at(carry->recording,
							   g_array_index(positions, uint64_t, i));
		bool dropped = record.position < carry->position;
		struct record_body body;

		if (record.type >= RECORD_FIRST_USER_TYPE) {
			if (dropped)
				note_tool_record(carry, &record);
			continue;
		}

		uint64_t moment = moment_of(carry, &record);

		carry->newest_moment = MAX(carry->newest_moment, moment);
		if (dropped && record_decode(carry->recording, &record, &body) &&
		    (moment > carry->moment || note_record(carry, &body, record.position, moment)))
			add_body(carry, body, moment);
	}
}

static bool is_alive(const struct carry *carry, const struct carried_thread *thread)
{
	return !thread->exited || thread->exited > carry->moment ||
	       MIN(carry->moment, carry->newest_moment) - thread->exited < EXIT_GRACE_NS;
}

static void find_living(struct carry *carry)
{
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, carry->threads);
	for (struct carried_thread *thread;
	     g_hash_table_iter_next(&iter, NULL, (void **)&thread);) {
		char path[32];

		if (thread->exited < thread->seen)
			thread->exited = 0;

		/* Its EXIT may be among the lost records. */
		g_snprintf(path, sizeof path, "/proc/%u", thread->tid);
		if (!thread->exited && carry->model->lost && thread->tid &&
		    thread->tid != RECORD_UNKNOWN && !g_file_test(path, G_FILE_TEST_EXISTS))
			thread->exited = carry->newest_moment;
		if (is_alive(carry, thread))
			g_hash_table_add(carry->living, GUINT_TO_POINTER(thread->pid));
	}
}

static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return a->moment != b->moment ? COMPARE(a->moment, b->moment)
				      : COMPARE(a->position, b->position);
}

static void add_mapping(struct carry *carry, uint64_t position, struct process process)
{
	struct record_body body;

	if (position >= carry->position || !decode_at(carry, position, &body) ||
	    (body.type != PERF_RECORD_MMAP && body.type != PERF_RECORD_MMAP2))
		return;
	body.mmap.pid = body.mmap.tid = body.origin.pid = body.origin.tid = process.pid;
	add_body(carry, body,
		 MAX(model_moment(carry->model, body.origin.time_ns, position), process.began));
}

/* Includes inherited mappings, so that the process's ancestors can be dropped. */
static void add_mappings(struct carry *carry, uint32_t space)
{
	g_autoptr(GArray) list = model_list_mappings(carry->model, space, carry->moment);
	const struct mapping *mappings = (const void *)list->data;

	g_array_sort(list, compare_mappings);
	for (guint i = 0; i < list->len; i++)
		if ((!i || mappings[i].position != mappings[i - 1].position) &&
		    model_object(carry->model, mappings[i].object)->kind != OBJECT_JITDUMP)
			add_mapping(carry, mappings[i].position,
				    model_process(carry->model, space));
}

static uint32_t space_at(const struct carry *carry, uint32_t pid, uint64_t moment)
{
	return model_find_thread(carry->model, pid, pid, moment, NULL, NULL).space;
}

/* Their mappings only announce a file, and lie in no address space. */
static void add_jitdumps(struct carry *carry)
{
	for (uint32_t id = 0; id < carry->model->objects->len; id++) {
		const struct object *object = model_object(carry->model, id);

		if (object->kind == OBJECT_JITDUMP && object->moment <= carry->moment &&
		    g_hash_table_contains(carry->living, GUINT_TO_POINTER(object->pid)) &&
		    space_at(carry, object->pid, carry->moment) == object->space)
			add_mapping(carry, object->position,
				    model_process(carry->model, object->space));
	}
}

static void add_task(struct carry *carry, uint32_t type, const struct carried_thread *thread,
		     uint32_t parent, uint64_t moment)
{
	add_body(carry,
		 (struct record_body){
			 .type = type,
			 .origin = thread->origin,
			 .task = { thread->pid, parent, thread->tid, parent, moment } },
		 moment);
}

/* Each process keeps its start time, which is used to detect files that changed since. */
static void add_thread(struct carry *carry, struct carried_thread *thread)
{
	struct thread known = model_find_thread(carry->model, thread->pid, thread->tid,
						carry->moment, NULL, NULL);
	uint64_t began =
		known.space == EMPTY_SPACE ? 0 : model_process(carry->model, known.space).began;
	bool leads = thread->pid == thread->tid;
	bool has_parent = leads && thread->created && thread->created <= began &&
			  g_hash_table_contains(carry->living, GUINT_TO_POINTER(thread->parent));
	/* A forked child has its parent's generated code. */
	bool forked = has_parent && thread->created == began;
	uint64_t created = leads ? began : MAX(thread->created, began);
	struct record_body namespaces;

	thread->origin.pid = thread->pid;
	thread->origin.tid = thread->tid;
	/* Just before its last exec, so that no child inherits a program that it had in between. */
	if (has_parent)
		add_task(carry, PERF_RECORD_FORK, thread, thread->parent,
			 forked ? began : began - 1);
	else if (!leads)
		add_task(carry, PERF_RECORD_FORK, thread, thread->pid, created);
	if (known.name)
		add_body(carry,
			 (struct record_body){
				 PERF_RECORD_COMM,
				 leads && began && !forked ? PERF_RECORD_MISC_COMM_EXEC : 0,
				 thread->origin, .comm = { thread->pid, thread->tid, known.name } },
			 created);
	if (thread->namespaces && decode_at(carry, thread->namespaces, &namespaces))
		add_body(carry, namespaces, MAX(created, namespaces.origin.time_ns));
	if (leads && known.space != EMPTY_SPACE)
		add_mappings(carry, known.space);
	if (thread->exited)
		add_task(carry, PERF_RECORD_EXIT, thread, thread->pid, thread->exited);
}

static int compare_threads(const void *left, const void *right)
{
	const struct carried_thread *a = left, *b = right;

	return (a->pid == a->tid) != (b->pid == b->tid)
		       ? COMPARE(b->pid == b->tid, a->pid == a->tid)
		       : COMPARE(a->tid, b->tid);
}

/* Main threads come first, since each begins its process. */
static void add_threads(struct carry *carry)
{
	g_autoptr(GList) threads =
		g_list_sort(g_hash_table_get_values(carry->threads), compare_threads);

	for (const GList *item = threads; item; item = item->next) {
		struct carried_thread *thread = item->data;

		if (thread->pid == thread->tid
			    ? g_hash_table_contains(carry->living, GUINT_TO_POINTER(thread->pid))
			    : is_alive(carry, thread))
			add_thread(carry, thread);
	}
}

/* Only those of the programs that still run, or that began later. */
static void add_commands(struct carry *carry)
{
	for (guint i = 0; i < carry->commands->len; i++) {
		const struct record *record = &g_array_index(carry->commands, struct record, i);
		struct command_record command;
		struct record_body body;

		if (!record_decode(carry->recording, record, &body) ||
		    !command_record_decode(&body, false, &command))
			continue;
		if (command.time_ns > carry->moment ||
		    (g_hash_table_contains(carry->living, GUINT_TO_POINTER(command.pid)) &&
		     space_at(carry, command.pid, command.time_ns) ==
			     space_at(carry, command.pid, carry->moment)))
			text_append(carry->out, record->bytes, record->size);
	}
}

static void write_bodies(struct carry *carry)
{
	g_autofree uint32_t *order =
		sort_order((const void *)carry->moments->data, carry->moments->len);

	for (guint i = 0; i < carry->bodies->len; i++) {
		const struct record_body *body =
			&g_array_index(carry->bodies, struct record_body, order[i]);

		(void)!record_encode(&carry->recording->attrs[body->origin.attr], body,
				     (struct packer){ .out = carry->out });
	}
}

GBytes *carry_records(const struct model *model, uint64_t position)
{
	g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) living = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) bodies = g_array_new(false, false, sizeof(struct record_body));
	g_autoptr(GArray) moments = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GArray) commands = g_array_new(false, false, sizeof(struct record));
	struct carry carry = { model,
			       model->recording,
			       position,
			       .threads = threads,
			       .living = living,
			       .commands = commands,
			       .out = g_string_new(NULL),
			       .bodies = bodies,
			       .moments = moments };

	find_moment(&carry);
	read_records(&carry);
	find_living(&carry);
	add_threads(&carry);
	add_jitdumps(&carry);
	add_commands(&carry);
	write_bodies(&carry);
	g_clear_pointer(&carry.sampled_cgroups, g_hash_table_unref);
	return g_string_free_to_bytes(carry.out);
}
