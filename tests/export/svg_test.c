#include "analysis/code_kind.h"
#include "support/exported.h"
#include "support/scheduling.h"

/* The picture as an XML parser sees it. */
struct page {
	GString *frames; /* "name x width row fill\n" for each; x and width in percent */
	char *name;      /* of the frame being read */
	long root_y;
	unsigned scripts;
};

static const char *attribute(const char **names, const char **values, const char *name)
{
	for (; *names; names++, values++)
		if (strcmp(*names, name) == 0)
			return *values;
	return NULL;
}

static void start_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
			  const char **names, const char **values, void *data,
			  G_GNUC_UNUSED GError **error)
{
	struct page *page = data;

	page->scripts += strcmp(element, "script") == 0;
	if (!page->name || strcmp(element, "rect") != 0)
		return;

	double x = g_ascii_strtod(attribute(names, values, "x"), NULL);
	double width = g_ascii_strtod(attribute(names, values, "width"), NULL);
	long y = strtol(attribute(names, values, "y"), NULL, 10);

	page->root_y = page->frames->len ? page->root_y : y;
	g_string_append_printf(page->frames, "%s %.3g %.3g %ld %s%s\n", page->name,
			       (x - 12) / 11.76, width / 11.76, (page->root_y - y) / 16,
			       attribute(names, values, "fill"),
			       attribute(names, values, "class") ? " gone" : "");
	g_clear_pointer(&page->name, g_free);
}

/* A frame's name is the second line of its title. */
static void take_text(GMarkupParseContext *context, const char *text, gsize length, void *data,
		      G_GNUC_UNUSED GError **error)
{
	struct page *page = data;
	const char *end_of_line = memchr(text, '\n', length);

	if (end_of_line && strcmp(g_markup_parse_context_get_element(context), "title") == 0)
		page->name = g_strndup(end_of_line + 1, (size_t)(text + length - end_of_line - 1));
}

static char *frames_of(struct profile *profile, const char *words, struct export_request request)
{
	static const GMarkupParser parser = { .start_element = start_element, .text = take_text };
	g_autoptr(GString) svg = exported("svg", profile, words, request);
	struct page page = { .frames = g_string_new(NULL) };
	g_autoptr(GMarkupParseContext) context =
		g_markup_parse_context_new(&parser, 0, &page, NULL);

	assert_true(g_markup_parse_context_parse(context, svg->str, (gssize)svg->len, NULL));
	assert_true(g_markup_parse_context_end_parse(context, NULL));
	assert_int_equal(page.scripts, 1);
	return g_string_free(page.frames, false);
}

static void assert_frames(struct profile *profile, const char *words, struct export_request request,
			  const char *pattern)
{
	g_autofree char *frames = frames_of(profile, words, request);

	if (!g_pattern_match_simple(pattern, frames))
		fail_msg("the frames are\n%s", frames);
}

/* `stacks` has each as often as it is to be sampled, times `repeats`. */
static struct profile *profile_of(const char *stacks, unsigned repeats)
{
	OWNED(builder) *builder = builder_new();
	g_auto(GStrv) list = g_strsplit(stacks, " ", -1);

	letters_exec(builder, 1, 7, "sh");
	for (char **stack = list; *stack; stack++)
		for (unsigned i = 0; i < repeats; i++)
			letters_sample(builder, 2, 7, 7, 1, *stack);
	return letters_load(builder, 1);
}

static void frames_lie_by_name_above_their_callers(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = profile_of("ac ac ab a", 1);

	assert_frames(profile, "", (struct export_request){ 0 },
		      "all 0 100 0 #??????\n[a] 0 100 1 #??????\n[b] 0 25 2 #??????\n"
		      "[c] 25 50 2 #??????\n");
	assert_frames(profile, "--ignore a", (struct export_request){ 0 }, "all 0 100 0 #??????\n");
}

static void an_inverted_graph_hangs_from_the_sampled_functions(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = profile_of("ab b", 1);

	assert_frames(profile, "", (struct export_request){ .inverted = true },
		      "all 0 100 0 #??????\n[b] 0 100 -1 #??????\n[a] 0 50 -2 #??????\n");
}

static void a_comparison_colours_what_exceeds_noise(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *old = profile_of("a a a b c c c c", 200);
	OWNED(profile) *now = profile_of("a b b b c c c c", 200);
	OWNED(view) *base = letters_view(old, "");

	assert_frames(
		now, "", (struct export_request){ .base = base },
		"all *\n[a] 0 12.5 1 #548cfa\n[b] 12.5 37.5 1 #fa5448\n[c] 50 50 1 #dadada\n");
}

/* d is gone from a, and c is called by f where it was called by e. */
static void what_is_gone_is_drawn_and_what_moved_is_no_change(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *old = profile_of("ab ad ec", 400);
	OWNED(profile) *now = profile_of("ab fc", 400);
	OWNED(view) *base = letters_view(old, "");

	assert_frames(
		now, "", (struct export_request){ .base = base },
		"all 0 100 0 #548cfa\n[a] 0 50 1 #548cfa\n[b] 0 25 2 #dadada\n"
		"[d] 25 25 2 #548cfa gone\n[e] 50 25 1 #548cfa gone\n[c] 50 25 2 #dadada gone\n"
		"[f] 75 25 1 #fa5448\n[c] 75 25 2 #dadada\n");
}

static void a_new_call_of_a_function_that_shrank_has_grown(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *old = profile_of("af af af af b", 400);
	OWNED(profile) *now = profile_of("a b bf", 400);
	OWNED(view) *base = letters_view(old, "");

	assert_frames(now, "", (struct export_request){ .base = base }, "*\n[f] * 2 #f?????\n");
}

static void a_thin_stack_does_not_make_the_picture_tall(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, 2, 7, 7, 1, "abcdefghijklmnopqrstuvwxy");
	letters_sample(builder, 3, 7, 7, 99, "z");

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_frames(profile, "", (struct export_request){ 0 },
		      "all *\n[d] 0 1.02 4 #??????\n[z] 1.02 99 1 #??????\n");
}

static void waits_are_called_waits_and_have_their_time(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = scheduling_chain();
	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GString) svg =
		exported("svg", profile, "event off-cpu", (struct export_request){ 0 });

	assert_non_null(strstr(svg->str, "spent waiting"));
	assert_non_null(strstr(svg->str, "<title>53.26%, 800 ns, 1 wait\n[a]</title>"));
}

static void hostile_names_stay_text(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "<script>", 0);
	builder_mmap(builder, 1, 7, 0x1000, 0x1000, 0, "/]]><script>'\"&\x01\xff");
	builder_sample(builder, 2, 7, 7, 1, WORDS(0x1010));

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_frames(profile, "--ignore <script>x", (struct export_request){ 0 },
		      "all *\n[]]><script>'\"&\uFFFD\uFFFD] 0 100 1 *");
}

static void code_is_told_apart_by_its_object(G_GNUC_UNUSED void **state)
{
	static const struct {
		enum object_kind kind;
		bool inlined;
		const char *name, *expected;
	} cases[] = {
		{ OBJECT_FILE, false, "server.socket", "user" },
		{ OBJECT_FILE, false, "libc.so.6", "library" },
		{ OBJECT_FILE, false, "plugin.so", "library" },
		{ OBJECT_VDSO, false, "[vdso]", "library" },
		{ OBJECT_FILE, false, "jitted-7-1.so", "JIT" },
		{ OBJECT_MEMORY, false, "[JIT] tid 7", "JIT" },
		{ OBJECT_MODULE, false, "[ext4]", "kernel" },
		{ OBJECT_FILE, true, "libc.so.6", "inlined" },
		{ OBJECT_UNKNOWN, false, "[unknown]", "unknown" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct object object = { .kind = cases[i].kind, .name = cases[i].name };
		struct function function = { .object = &object, .inlined = cases[i].inlined };

		assert_string_equal(code_kind_name(code_kind_of(&function)), cases[i].expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_lie_by_name_above_their_callers),
		cmocka_unit_test(an_inverted_graph_hangs_from_the_sampled_functions),
		cmocka_unit_test(a_comparison_colours_what_exceeds_noise),
		cmocka_unit_test(what_is_gone_is_drawn_and_what_moved_is_no_change),
		cmocka_unit_test(a_new_call_of_a_function_that_shrank_has_grown),
		cmocka_unit_test(a_thin_stack_does_not_make_the_picture_tall),
		cmocka_unit_test(waits_are_called_waits_and_have_their_time),
		cmocka_unit_test(hostile_names_stay_text),
		cmocka_unit_test(code_is_told_apart_by_its_object),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
