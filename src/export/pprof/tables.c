#include "export/pprof/tables.h"

#include "analysis/code_kind.h"
#include "base/index.h"
#include "base/sort.h"
#include "base/text.h"
#include "export/pprof/wire.h"
#include "profile/code.h"
#include "symbols/search_log.h"

enum {
	ID = 1, /* of a mapping, a location or a function */

	MAPPING_START = 2,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_PATH,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,

	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS,
	LOCATION_LINE,

	LINE_FUNCTION = 1,
	LINE_NUMBER,

	FUNCTION_NAME = 2,
	FUNCTION_SYMBOL,
	FUNCTION_FILE,
};

/* One mapping stands for an object in all processes, at the address where the first had it. */
struct object_use {
	uint32_t mapping_id; /* 0: not hit */
	uint64_t first_offset, end_offset;
	bool has_functions, has_lines;
};

/* pprof keeps the file with the function, so one whose lines lie in two files becomes two. */
struct pprof_function_key {
	uint64_t function;
	uint64_t file;
};

struct table_encoder {
	struct pprof_tables *tables;
	const struct view *view;
	const struct names *names;
	const struct source_line *lines;
	struct object_use *uses; /* by object */
	GArray *mapped;          /* uint32_t objects, by mapping id minus one */
	struct index functions;
	GString *message, *line, *function;
};

uint32_t pprof_string(struct pprof_tables *tables, const char *text)
{
	void *index;

	text = text ? text : "";
	if (g_hash_table_lookup_extended(tables->strings, text, NULL, &index))
		return GPOINTER_TO_UINT(index);

	g_autofree char *printable = text_printable(text);
	uint32_t count = g_hash_table_size(tables->strings);

	g_hash_table_insert(tables->strings, g_strdup(text), GUINT_TO_POINTER(count));
	wire_bytes(tables->encoded, PPROF_STRING, printable, strlen(printable));
	return count;
}

/* The view's locations, those in most stacks first: they get the shortest ids. */
static GArray *locations_by_use(const struct view *view)
{
	const struct profile *profile = view->profile;
	g_autofree uint64_t *rarity = big_new(uint64_t, profile->location_count);
	GArray *used = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t id = 0; id < view->stack_count; id++) {
		const struct sequence *stack = sequences_get(profile->stacks, id);

		for (uint32_t i = 0; view_stack_cost(view, id).samples && i < stack->length; i++)
			rarity[stack->items[i]]--;
	}
	for (uint32_t location = 0; location < profile->location_count; location++)
		if (rarity[location])
			g_array_append_val(used, location);
	sort_ids_by_key((uint32_t *)used->data, used->len, rarity);
	return used;
}

static uint64_t load_bias(const struct object *object)
{
	bool offsets_are_addresses = object->kind == OBJECT_KERNEL || object->kind == OBJECT_MEMORY;

	return offsets_are_addresses ? 0
	       : object->kind == OBJECT_FILE && object->start >= object->pgoff
		       ? object->start - object->pgoff
		       : object->start;
}

static struct object_use *use_object(struct table_encoder *encoder, uint32_t id)
{
	const struct object *object = profile_object(encoder->view->profile, id);
	struct object_use *use = &encoder->uses[id];

	if (!use->mapping_id && id != UNKNOWN_OBJECT) {
		g_array_append_val(encoder->mapped, id);
		use->mapping_id = encoder->mapped->len;
		use->first_offset = object->start - load_bias(object);
		use->end_offset = use->first_offset + object->length;
	}
	return use;
}

/* pprof takes the first mapping for the program. */
static void use_main_object(struct table_encoder *encoder, const GArray *locations)
{
	for (guint i = 0; i < locations->len; i++) {
		const struct function *function =
			names_function_at(encoder->names, g_array_index(locations, uint32_t, i));

		if (code_kind_of(function) == CODE_USER) {
			use_object(encoder, function->object_id);
			return;
		}
	}
}

static uint32_t function_id(struct table_encoder *encoder, uint32_t ours, const char *file)
{
	struct pprof_tables *tables = encoder->tables;
	const struct function *function = encoder->names->functions[ours];
	struct pprof_function_key key = {
		ours, pprof_string(tables,
				   !file && function->has_own_file ? function->object->path : file)
	};
	uint32_t known = encoder->functions.count;
	uint32_t id = index_intern(&encoder->functions, &key, sizeof key) + 1;

	if (id > known) {
		wire_number(encoder->function, ID, id);
		wire_number(encoder->function, FUNCTION_NAME, pprof_string(tables, function->name));
		wire_number(encoder->function, FUNCTION_SYMBOL,
			    pprof_string(tables, function->symbol));
		wire_number(encoder->function, FUNCTION_FILE, key.file);
		wire_move(tables->encoded, PPROF_FUNCTION, encoder->function);
	}
	return id;
}

static void add_line(struct table_encoder *encoder, uint32_t function, struct source_line line)
{
	wire_number(encoder->line, LINE_FUNCTION, function_id(encoder, function, line.file));
	wire_number(encoder->line, LINE_NUMBER, line.line);
	wire_move(encoder->message, LOCATION_LINE, encoder->line);
}

static void encode_hidden_location(struct table_encoder *encoder, uint32_t id)
{
	add_line(encoder, HIDDEN_FUNCTION, (struct source_line){ 0 });
	wire_number(encoder->message, ID, id);
	wire_move(encoder->tables->encoded, PPROF_LOCATION, encoder->message);
	encoder->tables->hidden_location_id = id;
}

/* False if all of its frames are hidden. */
static bool encode_location(struct table_encoder *encoder, uint32_t location, uint32_t id)
{
	const struct profile *profile = encoder->view->profile;
	const uint32_t *first_frame = encoder->names->first_frame;
	struct location place = profile->locations[location];
	GString *message = encoder->message;

	for (uint32_t frame = first_frame[location]; frame < first_frame[location + 1]; frame++)
		if (view_shows_frame(encoder->view, location, frame))
			add_line(encoder, encoder->names->frame_functions[frame],
				 encoder->lines[frame]);
	if (!message->len)
		return false;

	struct object_use *use = use_object(encoder, place.object);

	use->first_offset = MIN(use->first_offset, place.offset);
	use->end_offset = MAX(use->end_offset, place.offset + 1);
	use->has_functions |= names_function_at(encoder->names, location)->symbol != NULL;
	use->has_lines |= encoder->lines[first_frame[location]].file != NULL;
	wire_number(message, ID, id);
	wire_number(message, LOCATION_MAPPING, use->mapping_id);
	wire_number(message, LOCATION_ADDRESS,
		    place.offset + load_bias(profile_object(profile, place.object)));
	wire_move(encoder->tables->encoded, PPROF_LOCATION, message);
	return true;
}

static void encode_mapping(struct table_encoder *encoder, uint32_t id)
{
	const struct object *object = profile_object(encoder->view->profile, id);
	struct build_id build_id = profile_object_build_id(encoder->view->profile, id);
	const struct object_use *use = &encoder->uses[id];
	struct pprof_tables *tables = encoder->tables;
	GString *message = encoder->message;

	wire_number(message, ID, use->mapping_id);
	wire_number(message, MAPPING_START, use->first_offset + load_bias(object));
	wire_number(message, MAPPING_LIMIT, use->end_offset + load_bias(object));
	wire_number(message, MAPPING_OFFSET, use->first_offset);
	wire_number(
		message, MAPPING_PATH,
		pprof_string(tables, object->kind == OBJECT_MEMORY ? object->name : object->path));
	wire_number(message, MAPPING_BUILD_ID, pprof_string(tables, build_id_text(&build_id).text));
	/* Where these are missing, pprof and Parca look for the names themselves. */
	wire_number(message, MAPPING_HAS_FUNCTIONS, use->has_functions);
	wire_number(message, MAPPING_HAS_FILES, use->has_lines);
	wire_number(message, MAPPING_HAS_LINES, use->has_lines);
	wire_number(message, MAPPING_HAS_INLINES, use->has_lines && encoder->names->inlines);
	wire_move(tables->encoded, PPROF_MAPPING, message);
}

void pprof_tables_init(struct pprof_tables *tables, const struct view *view)
{
	struct profile *profile = view->profile;
	g_autoptr(GArray) locations = locations_by_use(view);
	g_autoptr(GArray) mapped = g_array_new(false, false, sizeof(uint32_t));
	g_autofree struct object_use *uses = g_new0(struct object_use, profile->object_count);
	g_autoptr(GString) message = g_string_new(NULL);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) function = g_string_new(NULL);
	struct table_encoder encoder = {
		.tables = tables,
		.view = view,
		.names = profile->names,
		.lines = names_lines(profile->names, profile),
		.uses = uses,
		.mapped = mapped,
		.message = message,
		.line = line,
		.function = function,
	};

	tables->encoded = g_string_new(NULL);
	tables->strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	tables->location_ids = big_new(uint32_t, profile->location_count);
	pprof_string(tables, "");
	index_init(&encoder.functions, sizeof(struct pprof_function_key));
	use_main_object(&encoder, locations);

	uint32_t id = 1;

	for (uint32_t i = 0; i < locations->len; i++) {
		uint32_t location = g_array_index(locations, uint32_t, i);

		if (encode_location(&encoder, location, id))
			tables->location_ids[location] = id++;
	}
	if (id <= locations->len)
		encode_hidden_location(&encoder, id);
	for (guint i = 0; i < mapped->len; i++)
		encode_mapping(&encoder, g_array_index(mapped, uint32_t, i));
	index_fini(&encoder.functions);
}

void pprof_tables_fini(struct pprof_tables *tables)
{
	g_string_free(tables->encoded, true);
	g_hash_table_unref(tables->strings);
	g_free(tables->location_ids);
}
