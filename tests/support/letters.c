#include "support/letters.h"

#include "analysis/needed_events.h"
#include "export/folded.h"
#include "import/import.h"

void letters_exec(struct builder *builder, uint64_t time_ns, uint32_t pid, const char *name)
{
	char path[] = "/no/such/?";

	builder_exec(builder, time_ns, pid, name);
	for (int letter = 'a'; letter <= 'z'; letter++) {
		path[sizeof path - 2] = (char)letter;
		builder_mmap(builder, time_ns, pid, letter_address((char)letter) - 0x10, 0x1000, 0,
			     path);
	}
}

void letters_map_kernel(struct builder *builder)
{
	builder_string_feature(builder, FEATURE_OS_RELEASE, "0.0-no-such-kernel");
	builder_mmap(builder, 0, RECORD_UNKNOWN, LETTER_KERNEL, 0x1000, LETTER_KERNEL,
		     "[kernel.kallsyms]_text");
}

void letters_sample(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		    uint64_t period, const char *stack)
{
	size_t length = strlen(stack), count = 0;
	g_autofree uint64_t *chain = g_new(uint64_t, length + 2);

	for (size_t i = length; i-- > 0;) {
		if (i + 1 == length || (stack[i] == 'K') != (stack[i + 1] == 'K'))
			chain[count++] = stack[i] == 'K' ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		chain[count++] = letter_address(stack[i]);
	}
	builder_sample(builder, time_ns, pid, tid, period, words_of(chain, count));
}

struct profile *letters_load(struct builder *builder, unsigned jobs)
{
	struct profile *profile = profile_load(builder_open(builder),
					       &(struct load_options){ .jobs = jobs }, NULL, NULL);

	assert_non_null(profile);
	return profile;
}

struct view *letters_view(struct profile *profile, const char *words)
{
	OWNED(selection) *selection = selection_new();
	g_autoptr(GError) error = NULL;
	struct view *view = selection_add_words(selection, words, &error) &&
					    profile_add_needed_events(profile, selection, &error)
				    ? view_new(profile, selection, &error)
				    : NULL;

	assert_string_equal(error ? error->message : "", "");
	return view;
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char *letters_folded(struct profile *profile, const char *words)
{
	static const char *const replacements[][2] = {
		{ "kernel.kallsyms", "K" },
		{ "unknown", "?" },
		{ "];[", "" },
		{ ";[", ":" },
		{ "] ", "=" },
	};
	OWNED(view) *view = letters_view(profile, words);
	OWNED(output) *output = output_new_memory();

	assert_true(folded_write(&(struct export_request){ .view = view }, output, NULL));
	g_autoptr(GPtrArray) list = g_ptr_array_new();
	char *rest = NULL;

	/* Line by line, since each replacement moves all the text after it. */
	for (char *text = strtok_r(output->buffer->str, "\n", &rest); text;
	     text = strtok_r(NULL, "\n", &rest)) {
		GString *line = g_string_new(text);

		for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
			g_string_replace(line, replacements[i][0], replacements[i][1], 0);
		g_ptr_array_add(list, g_string_free(line, false));
	}
	g_ptr_array_add(list, NULL);

	g_auto(GStrv) lines = (GStrv)g_ptr_array_free(g_steal_pointer(&list), false);

	qsort(lines, g_strv_length(lines), sizeof *lines, compare_lines);
	return g_strjoinv(" ", lines);
}
