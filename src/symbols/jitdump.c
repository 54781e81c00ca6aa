#include "symbols/jitdump.h"

#include "symbols/jit_file.h"
#include "symbols/places.h"

/* When a process mapped its jitdump, which a JIT does as soon as it has written the header. */
struct announcement {
	uint64_t moment, position;
};

/* By the path of the jitdump. */
static GHashTable *find_announcements(const struct model *model)
{
	const struct recording *recording = model->recording;
	GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

	for (size_t i = recording->side_records->len; i-- > 0;) {
		struct record record = recording_record_at(
			recording, g_array_index(recording->side_records, uint64_t, i));
		struct record_body body;

		if ((record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) ||
		    !record_decode(recording, &record, &body) ||
		    !g_str_has_suffix(body.mmap.path, ".dump"))
			continue;

		struct announcement announcement = {
			model_moment(model, body.origin.time_ns, record.position), record.position
		};

		g_hash_table_insert(found, (char *)body.mmap.path,
				    g_memdup2(&announcement, sizeof announcement));
	}
	return found;
}

static uint64_t moment_of(const struct model *model, const struct jit_file *file,
			  struct announcement announcement, uint64_t time)
{
	const struct recording *recording = model->recording;
	const struct time_conv_record *conversion = recording_time_conv(recording);

	if (!model->timed || (file->counts_cycles && !conversion))
		return announcement.moment;
	if (file->counts_cycles)
		return time_conv_to_ns(conversion, time);
	if (attr_has_flag(&recording->attrs[0], ATTR_USE_CLOCKID) || !announcement.moment)
		return time;

	/* perf's default clock runs at the JIT's pace, but from another start. */
	return announcement.moment + (time - MIN(time, file->start_time));
}

static void add_pieces(struct model *model, uint32_t object, const struct jit_file *file,
		       const GArray *pieces, struct announcement announcement)
{
	for (size_t i = 0; i < pieces->len; i++) {
		const struct jit_code *code = &g_array_index(pieces, struct jit_code, i);
		struct mapping mapping = {
			.start = code->address,
			.end = code->address + code->bytes.size,
			.offset = code->offset,
			.moment = MAX(moment_of(model, file, announcement, code->time),
				      announcement.moment),
			.position = announcement.position,
			.object = object,
			.executable = true,
		};

		if (mapping.end > mapping.start)
			model_add_code(model, model_object(model, object)->pid, &mapping);
	}
}

static struct jit_file *open_first(const struct symbol_options *options, const char *path)
{
	g_autoptr(GPtrArray) places = places_of_jit_file(options, path);
	struct jit_file *file = NULL;

	for (size_t i = 0; i < places->len && !file; i++)
		file = jit_file_open(places->pdata[i], NULL);
	return file;
}

void jitdump_add_code(struct model *model, const struct symbol_options *options)
{
	g_autoptr(GHashTable) announcements = NULL;

	for (uint32_t id = 0; id < model->objects->len; id++) {
		const struct object *object = model_object(model, id);
		OWNED(jit_file) *file =
			object->kind == OBJECT_JITDUMP ? open_first(options, object->path) : NULL;

		if (!file)
			continue;
		if (!announcements)
			announcements = find_announcements(model);

		const struct announcement *found = g_hash_table_lookup(announcements, object->path);
		struct announcement announcement = found ? *found : (struct announcement){ 0 };

		add_pieces(model, id, file, file->loads, announcement);
		add_pieces(model, id, file, file->moves, announcement);
	}
}
