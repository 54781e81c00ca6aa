#include "support/compared.h"

#include "import/import.h"
#include "support/test.h"

#include <unistd.h>

void compared_fini(struct compared *compared)
{
	query_engine_free(compared->engine);
	profile_free(compared->now);
	g_clear_pointer(&compared->base, profile_free);
}

struct compared compared_of(struct profile *base, struct profile *now, const char *words,
			    const char *baseline)
{
	struct compared compared = { now, base, .engine = query_engine_new(now, base) };
	OWNED(selection) *selection = selection_new();
	OWNED(selection) *other = selection_new();
	struct query query = { selection, true, .baseline = baseline ? other : NULL };
	g_autofree char *rest = measure_take_words(&query.measure, words, NULL);

	assert_true(selection_add_words(selection, rest, NULL));
	assert_true(selection_add_words(other, baseline ? baseline : "", NULL));
	assert_true(query_run(compared.engine, &query, &compared.answer, NULL));
	compared.table = query_table(compared.engine, &compared.answer, "sym", false, NULL);
	return compared;
}

const struct row_change *compared_row(const struct compared *compared, const char *name)
{
	size_t i = 0;

	while (strcmp(compared->table->rows[i].values[0]->label, name) != 0)
		assert_true(++i < compared->table->row_count);
	return &compared->table->changes[i];
}

size_t count_flagged(const struct compared *compared)
{
	size_t count = 0;

	for (size_t i = 0; i < compared->table->row_count; i++)
		count += compared->table->changes[i].self.significant;
	return count;
}

struct profile *load_runs(const struct workshop *workshop, const char *const *texts)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	for (; *texts; texts++) {
		g_ptr_array_add(paths, g_strdup_printf("%s/%u.folded", workshop->path, paths->len));
		unlink(paths->pdata[paths->len - 1]); /* replacing a file would wait for the disk */
		assert_true(g_file_set_contents_full(paths->pdata[paths->len - 1], *texts, -1,
						     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	}
	return profile_open_all((const char *const *)paths->pdata, paths->len,
				&(struct load_options){ .jobs = 1 }, NULL, NULL);
}
