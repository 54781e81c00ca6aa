#include "symbols/jit/perf_map.h"

#include "base/index.h"
#include "symbols/files/contents.h"
#include "symbols/jit/code_list.h"
#include "symbols/jit/jit_search.h"

/* The last bytes are compared, to tell a map that has grown from one that was rewritten. */
enum {
	COMPARED_SIZE = 4096
};

struct perf_map {
	struct code_list *list;
	size_t read_size;
	uint64_t end_hash;
	bool ends_in_line;
};

void perf_map_free(struct perf_map *map)
{
	code_list_free(map->list);
	g_free(map);
}

static uint64_t hash_end(struct bytes text, size_t size)
{
	size_t compared = MIN(size, COMPARED_SIZE);

	return size ? XXH3_64bits(text.data + size - compared, compared) : 0;
}

static bool is_continued_by(const struct perf_map *map, struct bytes text)
{
	return text.size >= map->read_size && hash_end(text, map->read_size) == map->end_hash &&
	       (!map->ends_in_line || text.size == map->read_size);
}

/* A JIT that still runs may be in the middle of a line. */
static void read_text(struct binary *binary, struct bytes text, bool running)
{
	while (running && text.size && text.data[text.size - 1] != '\n')
		text.size--;
	if (!binary->perf_map) {
		binary->perf_map = g_new0(struct perf_map, 1);
		binary->perf_map->list = code_list_new();
	}

	struct perf_map *map = binary->perf_map;

	/* A JVM rewrites its map without the code that it has dropped, which may have samples. */
	if (!is_continued_by(map, text))
		*map = (struct perf_map){ .list = map->list };
	if (text.size == map->read_size)
		return;
	code_list_add(map->list, bytes_from(text, map->read_size));
	map->read_size = text.size;
	map->end_hash = hash_end(text, text.size);
	map->ends_in_line = text.data[text.size - 1] != '\n';
}

static bool read_map(struct binary *binary, const struct jit_search *search, const char *path,
		     GError **error)
{
	const char *refusal = jit_search_refusal(search, path);
	struct file_facts facts;

	if (refusal)
		return error_set(error, ERROR_IO, "%s", refusal);

	g_autoptr(GBytes) contents = contents_read_briefly(path, &facts, error);

	if (!contents)
		return false;
	read_text(binary, contents_bytes(contents), search->running);
	if (binary->perf_map->list->pieces->len)
		return true;
	g_clear_pointer(&binary->perf_map, perf_map_free);
	return error_set(error, ERROR_IO, "no line is plain text of the form START SIZE NAME");
}

/* What was read stays when the file goes, as a container's does. Then the log stays as well. */
static void search_map(struct binary *binary)
{
	struct symbolizer *symbolizer = binary->symbolizer;
	SCOPED(jit_search)
	search = jit_search_begin(symbolizer->model, &symbolizer->store->options, binary->object);
	bool logs = !binary->perf_map;

	if (logs && !binary->embedded.table)
		g_array_set_size(binary->log.attempts, 0);
	for (size_t i = 0; i < search.places->len; i++) {
		const char *path = search.places->pdata[i];
		g_autoptr(GError) error = NULL;
		bool read = read_map(binary, &search, path, &error);

		if (logs && read)
			log_used(binary, path, "symbols", TRUST_VOUCHED, NULL);
		else if (logs)
			log_failure(binary, path, error);
		if (read)
			break;
	}
}

void perf_map_use(struct binary *binary)
{
	if (binary_take_batch(binary) && binary->object->executable)
		search_map(binary);
	binary->log.has_symbols |= binary->perf_map != NULL;
}

struct symbol perf_map_symbol_at(struct binary *binary, uint64_t address)
{
	perf_map_use(binary);

	const struct code_piece *piece =
		binary->perf_map ? code_list_find(binary->perf_map->list, address) : NULL;

	if (!piece)
		return (struct symbol){ 0 };

	g_autofree char *marked =
		piece->uncertain ? g_strconcat(piece->name, UNCERTAIN_SUFFIX, NULL) : NULL;

	if (marked)
		log_note(binary,
			 "the map lists some addresses under several names; a jitdump tells "
			 "which was there when");
	return (struct symbol){ binary_intern(binary, marked ? marked : piece->name), piece->start,
				piece->end - piece->start, piece->start };
}
