#include "bench/inputs.h"

const struct input *recording_at(size_t index)
{
	static const struct input recordings[] = {
		{ .name = "small", .symbol = "stage0::handle0", .program = "c++" },
		{ .name = "server", .symbol = "stage0::handle0", .program = "c++" },
		{ .name = "dwarf", .symbol = "stage0::handle0", .program = "c++" },
		{ .name = "build", .program = "cc" },
		{ .name = "node", .program = "node" },
		{ .name = "java", .program = "java" },
		{ .name = "python", .program = "python3" },
	};

	return index < G_N_ELEMENTS(recordings) ? &recordings[index] : NULL;
}

bool supplier_prepare(const struct supplier *supplier, const char *file)
{
	g_autofree char *scale = g_strdup_printf("%f", supplier->scale);
	const char *words[] = { supplier->script, file, scale, NULL };

	g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, NULL,
		     NULL);
	return g_file_test(file, G_FILE_TEST_EXISTS);
}

char *recording_make(const struct supplier *supplier, const struct input *input)
{
	g_autofree char *program = g_find_program_in_path(input->program);
	g_autofree char *path = g_strconcat(input->name, ".data", NULL);

	return program && supplier_prepare(supplier, path) ? g_steal_pointer(&path) : NULL;
}
