#include "support/fuzz_go.h"

#include "support/test.h"
#include "support/workshop.h"
#include "symbols/go/functions.h"

size_t fuzz_go_run(const char *directory G_GNUC_UNUSED, struct bytes input)
{
	g_autoptr(GBytes) contents = g_bytes_new(input.data, input.size);
	OWNED(elf_file) *file = elf_file_new("input", contents, NULL);
	OWNED(go_module) *module = go_module_find(file);

	if (!module)
		return 0;

	OWNED(symbol_table) *table = symbol_table_new();
	OWNED(go_reader) *reader = go_reader_new(module, SOURCE_INLINES_AND_LINES);
	size_t letters = 0;

	go_functions_add(table, module);
	for (size_t i = 0; i < 16 * MIN(table->count, 16); i++) {
		const GArray *frames =
			go_reader_frames(reader, table->entries[i / 16].start + i % 16 * 4);

		for (size_t level = 0; level < frames->len; level++) {
			struct source_frame frame =
				g_array_index(frames, struct source_frame, level);

			letters += strlen(frame.name) + (frame.file ? strlen(frame.file) : 0);
		}
	}
	return letters;
}

void fuzz_go_seed(GString *out)
{
	OWNED(workshop) *workshop = workshop_new();
	g_autofree char *path = g_build_filename(workshop->path, "elf", NULL), *elf = NULL;
	gsize size;

	g_free(workshop_run(workshop, "gcc -DMINOR=20 -shared -s -nostdlib "
				      "tests/symbols/programs/go_tables.S -o \"$OUT/elf\""));
	assert_true(g_file_get_contents(path, &elf, &size, NULL));
	g_string_append_len(out, elf, (gssize)size);
}
