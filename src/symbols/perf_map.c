#include "symbols/perf_map.h"

#include "symbols/places.h"
#include "symbols/text_lines.h"

#include <unistd.h>

static struct symbol_table *parse(struct bytes text)
{
	OWNED(text_lines) *lines = text_lines_new(text);
	struct symbol_table *table = symbol_table_new();
	uint64_t start, size;
	size_t length;

	for (char *line; (line = text_lines_next(lines, &length));)
		if (text_take_hex(&line, &start) && text_take_hex(&line, &size))
			symbol_table_add_sized(table, start, size, symbol_table_keep(table, line));
	symbol_table_seal(table, OVERLAP_LAST_ADDED);
	return table;
}

/* Anybody can write to /tmp, and so plant names for another user's process. */
static bool may_believe(uid_t owner)
{
	return owner == 0 || geteuid() == 0 || owner == geteuid();
}

static struct symbol_table *read_map(const char *path, bool shared, GError **error)
{
	struct file_facts facts;
	g_autoptr(GBytes) contents = contents_read(path, &facts, error);

	if (!contents)
		return NULL;
	if (shared && !may_believe(facts.owner)) {
		error_set(error, ERROR_IO, "it belongs to another user");
		return NULL;
	}

	OWNED(symbol_table) *table = parse(contents_bytes(contents));

	if (!table->count) {
		error_set(error, ERROR_IO, "no line is plain text of the form START SIZE NAME");
		return NULL;
	}
	return g_steal_pointer(&table);
}

void perf_map_use(struct binary *binary)
{
	g_autofree char *shared = g_strdup_printf("/tmp/perf-%u.map", binary->object->pid);
	g_autoptr(GPtrArray) places = places_of_jit_file(&binary->symbolizer->options, shared);

	for (size_t i = 0; i < places->len && !binary->listed_table; i++) {
		const char *path = places->pdata[i];
		g_autoptr(GError) error = NULL;

		binary->listed_table = read_map(path, strcmp(path, shared) == 0, &error);
		if (binary->listed_table)
			log_used(binary, path, "symbols", TRUST_VOUCHED, NULL);
		else
			log_failure(binary, path, error);
	}
	binary->listed.table = binary->listed_table;
}
