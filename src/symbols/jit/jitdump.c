#include "symbols/jit/jitdump.h"

#include "symbols/jit/jit_file.h"
#include "symbols/jit/jit_search.h"

#include <time.h>

struct jitdump_feed {
	const struct object *object;
	struct jit_file *file;
	guint added_loads, added_moves;
};

/*
 * When the JIT wrote the header, on the clock of its records. V8 and CPython put the wall clock's
 * microseconds in the header, so a time that is not just before the first code is not believed.
 */
static uint64_t start_time_of(const struct jit_file *file)
{
	const uint64_t longest_lead_ns = 10000000000;
	uint64_t first = file->loads->len ? g_array_index(file->loads, struct jit_code, 0).time : 0;

	return first - file->start_time < longest_lead_ns ? file->start_time : first;
}

/* The object's moment is that of the mapping, which a JIT makes once it has written the header. */
static uint64_t moment_of(const struct model *model, const struct object *object,
			  const struct jit_file *file, uint64_t time)
{
	const struct recording *recording = model->recording;
	const struct time_conv_record *conversion = recording_time_conv(recording);

	if (!model->timed || (file->counts_cycles && !conversion))
		return object->moment;
	if (file->counts_cycles)
		return time_conv_to_ns(conversion, time);
	if (attr_has_flag(&recording->attrs[0], ATTR_USE_CLOCKID) || !object->moment)
		return time;

	/* perf's default clock runs at the same rate as the JIT's, but has another origin. */
	return object->moment + (time - MIN(time, start_time_of(file)));
}

/* Unlike the time of its file, those in a jitdump survive a copy. */
static bool has_times_of_process(const struct model *model, const struct object *object,
				 const struct jit_file *file)
{
	const struct attr *attr = &model->recording->attrs[0];
	struct process process = model_process(model, object->space);

	if (!model->timed || !file->loads->len || file->counts_cycles ||
	    !attr_has_flag(attr, ATTR_USE_CLOCKID) || attr->clockid != CLOCK_MONOTONIC)
		return true;

	uint64_t first = g_array_index(file->loads, struct jit_code, 0).time;

	return !first || (first >= process.began && first <= process.ended);
}

static struct jit_file *open_place(const struct jit_search *search, const char *path,
				   GError **error)
{
	const char *refusal = jit_search_refusal(search, path);
	OWNED(jit_file) *file = refusal ? NULL : jit_file_open(path, error);

	if (file && !has_times_of_process(search->model, search->object, file))
		refusal = "its code was not made while the process ran";
	if (!refusal)
		return g_steal_pointer(&file);
	error_set(error, ERROR_IO, "%s", refusal);
	return NULL;
}

/* `logger` may be NULL. */
static struct jit_file *find_file(const struct model *model, const struct symbol_options *options,
				  const struct object *object, struct binary *logger)
{
	SCOPED(jit_search) search = jit_search_begin(model, options, object);
	struct jit_file *file = NULL;

	for (size_t i = 0; i < search.places->len && !file; i++) {
		const char *path = search.places->pdata[i];
		g_autoptr(GError) error = NULL;

		file = open_place(&search, path, &error);
		if (logger && file)
			log_used(logger, path, "code and symbols", TRUST_VOUCHED, NULL);
		else if (logger)
			log_failure(logger, path, error);
	}
	return file;
}

static void list_code(struct binary *binary)
{
	const GArray *loads = binary->jit->loads;

	g_clear_pointer(&binary->listed_table, symbol_table_free);
	binary_begin_list(binary);
	for (size_t i = 0; i < loads->len; i++) {
		const struct jit_code *code = &g_array_index(loads, struct jit_code, i);
		struct segment segment = { code->offset, code->address, code->bytes.size,
					   code->bytes };

		if (i >= binary->layout->len)
			g_array_append_val(binary->layout, segment);
		symbol_table_add_sized(binary->listed_table, code->offset, code->bytes.size,
				       code->name);
	}
	symbol_table_seal(binary->listed_table, OVERLAP_LAST_ADDED);
}

void jitdump_use(struct binary *binary)
{
	struct symbolizer *symbolizer = binary->symbolizer;

	if (!binary_take_batch(binary))
		return;
	if (binary->jit) {
		jit_file_read_more(binary->jit);
	} else {
		g_array_set_size(binary->log.attempts, 0);
		binary->jit = find_file(symbolizer->model, &symbolizer->store->options,
					binary->object, binary);
	}
	if (binary->jit && (!binary->listed_table || binary->jit->loads->len > binary->layout->len))
		list_code(binary);
}

struct jitdump_feed *jitdump_feed_new(const struct object *object)
{
	return g_memdup2(&(struct jitdump_feed){ .object = object }, sizeof(struct jitdump_feed));
}

void jitdump_feed_free(struct jitdump_feed *feed)
{
	g_clear_pointer(&feed->file, jit_file_free);
	g_free(feed);
}

static void add_pieces(struct model *model, const struct jitdump_feed *feed, const GArray *pieces,
		       guint *added)
{
	const struct object *object = feed->object;

	for (; *added < pieces->len; ++*added) {
		const struct jit_code *code = &g_array_index(pieces, struct jit_code, *added);
		uint64_t moment = moment_of(model, object, feed->file, code->time);

		model_add_code(model, &(struct mapping){
					      .start = code->address,
					      .end = code->address + code->bytes.size,
					      .offset = code->offset,
					      .moment = MAX(moment, object->moment),
					      .position = object->position,
					      .object = object->id,
					      .executable = true,
				      });
	}
}

bool jitdump_feed_add_code(struct jitdump_feed *feed, struct model *model,
			   const struct symbol_options *options)
{
	if (feed->file)
		jit_file_read_more(feed->file);
	else
		feed->file = find_file(model, options, feed->object, NULL);
	if (feed->file) {
		add_pieces(model, feed, feed->file->loads, &feed->added_loads);
		add_pieces(model, feed, feed->file->moves, &feed->added_moves);
		g_ptr_array_set_size(feed->file->parts, 0); /* only places and times are needed */
	}
	return model_process(model, feed->object->space).ended == NOT_ENDED;
}
