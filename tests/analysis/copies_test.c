/* One function is one row, and functions of one name are told apart. */
#include "analysis/annotation.h"
#include "analysis/filters/function_match.h"
#include "analysis/own_code.h"
#include "base/parallel.h"
#include "import/import.h"
#include "profile/builder.h"
#include "profile/code.h"
#include "support/builder.h"
#include "support/test.h"
#include "support/workshop.h"
#include "symbols/spelling.h"

enum {
	PID = 7,
	TEXT = 0x401000,
	TEXT_SIZE = 0x400,
};

struct fixture {
	struct workshop *workshop;
	struct builder *builder;
	struct profile *profile;
};

static void fixture_fini(struct fixture *fixture)
{
	g_clear_pointer(&fixture->profile, profile_free);
	builder_free(fixture->builder);
	workshop_free(fixture->workshop);
}

/* Every byte of the program has a sample. */
static struct fixture fixture_of(const char *command)
{
	require_program("x86_64", "-linux-gnu-g++");

	struct fixture fixture = { workshop_new(), builder_new(), NULL };
	g_autofree char *program = g_build_filename(fixture.workshop->path, "program", NULL);
	struct load_options options = { .symbols.symfs = (char *)"/", .jobs = 1, .inlines = true };

	g_free(workshop_run(fixture.workshop,
			    "cd tests/analysis/programs/copies; %s -O2 -nostdlib -static "
			    "-Wl,-Ttext=%#x,-e,%#x -o \"$OUT/program\"",
			    command, TEXT, TEXT));
	builder_event(fixture.builder, "cycles", 0);
	builder_exec(fixture.builder, 1, PID, "program");
	builder_mmap(fixture.builder, 2, PID, TEXT, 0x1000, 0x1000, program);
	for (uint64_t at = 0; at < TEXT_SIZE; at++)
		builder_sample(fixture.builder, 10 + at, PID, PID, 1, WORDS(TEXT + at));
	fixture.profile = profile_load(builder_open(fixture.builder), &options, NULL, NULL);
	return fixture;
}

static struct fixture compiled(const char *flags)
{
	g_autofree char *command = g_strconcat(
		"x86_64-linux-gnu-gcc first.c second.c shapes.cc -w -fno-rtti ", flags, NULL);

	return fixture_of(command);
}

/* A function for each of the symbols, which have spaces between them. */
static struct fixture with_symbols(const char *symbols)
{
	g_autofree char *command = g_strdup_printf(
		"for s in %s; do printf '.globl \"%%s\"\\n\"%%s\": ret\\n.size \"%%s\", 1\\n' "
		"\"$s\" \"$s\" \"$s\"; done | x86_64-linux-gnu-gcc -xassembler -",
		symbols);

	return fixture_of(command);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The labels of the named rows, but for those in `skipped`, sorted and with a line for each. */
static void assert_rows(const struct profile *profile, const bool *skipped, const char *expected)
{
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);

	for (uint32_t id = 0; id < profile->names->function_count; id++) {
		const struct function *function = profile->names->functions[id];

		if (function->symbol && function->shown_as == id && !(skipped && skipped[id]))
			g_ptr_array_add(labels, function_label(function));
	}
	g_ptr_array_sort(labels, compare_texts);
	g_ptr_array_add(labels, NULL);

	g_autofree char *text = g_strjoinv("\n", (char **)labels->pdata);

	assert_string_equal(text, expected);
}

static struct view *view_of(const struct fixture *fixture, const char *words)
{
	OWNED(selection) *selection = selection_new();

	assert_true(selection_add_words(selection, words, NULL));
	return view_new(fixture->profile, selection, NULL);
}

static uint64_t samples_with(const struct fixture *fixture, const char *words)
{
	OWNED(view) *view = view_of(fixture, words);

	return view->total.samples;
}

static void debug_information_joins_copies(void **state G_GNUC_UNUSED)
{
	SCOPED(fixture) fixture = compiled("-g");

	assert_rows(fixture.profile, NULL,
		    "complain\ndrive\nfetch\nfrom_header\nhelper (first.c)\n"
		    "helper (second.c)\nplus (shared: add)\nscale\nshapes::Mesh::Mesh\n"
		    "shapes::area(double)\nshapes::area(int)\nshapes::sweep\n"
		    "shapes::sweep::{lambda}::operator() (line 14)\n"
		    "shapes::sweep::{lambda}::operator() (line 15)");
	assert_true(samples_with(&fixture, "focus __GI___libc_fetch") > 0);
	assert_true(samples_with(&fixture,
				 "focus 'shapes::sweep::{lambda}::operator() (line 14)'") > 0);
}

static void a_headers_lambda_is_one_row_in_each_dwarf_version(void **state G_GNUC_UNUSED)
{
	for (int version = 4; version <= 5; version++) {
		g_autofree char *command = g_strdup_printf(
			"for unit in a b; do echo '#include \"lambda.h\"' >\"$OUT/$unit.cc\"; "
			"done; x86_64-linux-gnu-gcc -I. \"$OUT\"/?.cc -gdwarf-%d -fno-inline "
			"-fno-ipa-icf",
			version);
		SCOPED(fixture) fixture = fixture_of(command);

		assert_rows(fixture.profile, NULL,
			    "apply\napply(int)::{lambda(int)#1}::operator()");
	}
}

static void symbols_alone_keep_statics_apart(void **state G_GNUC_UNUSED)
{
	SCOPED(fixture) fixture = compiled("");

	assert_rows(fixture.profile, NULL,
		    "complain\ndrive\nfetch\nfrom_header (first.c)\nfrom_header (second.c)\n"
		    "helper (first.c)\nhelper (second.c)\n"
		    "plus (shared: add)\nscale\nshapes::Mesh::Mesh\nshapes::area(double)\n"
		    "shapes::area(int)\nshapes::sweep");
}

static void patterns_can_name_one_clone(void **state G_GNUC_UNUSED)
{
	SCOPED(fixture)
	fixture = with_symbols("scale.isra.0 scale scale.part.0.cold scale.llvm.12 scale.avx2");

	assert_rows(fixture.profile, NULL, "scale\nscale.avx2");
	assert_int_equal(samples_with(&fixture, "focus '^scale$'"), 4);
	assert_int_equal(samples_with(&fixture, "focus '^scale\\.isra\\.0$'"), 1);
}

static void rust_hashes_tell_only_closures_apart(void **state G_GNUC_UNUSED)
{
	SCOPED(fixture)
	fixture = with_symbols("_ZN3app4turn17h0123456789abcdefE.llvm.5 "
			       "'_ZN3app4turn28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcde1E' "
			       "'_ZN3app4turn28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcde2E' "
			       "_ZN3app4turn17hfedcba9876543210E");

	assert_rows(fixture.profile, NULL,
		    "app::turn\napp::turn::{{closure}} (0x401001)\n"
		    "app::turn::{{closure}} (0x401002)");
}

static void forked_workers_share_generated_functions(void **state G_GNUC_UNUSED)
{
	const uint32_t parent = 5000000;
	SCOPED(fixture) fixture = { workshop_new(), builder_new(), NULL };
	g_autoptr(GPtrArray) directories = g_ptr_array_new();
	struct load_options options = { .symbols.debug_dirs = directories, .jobs = 1 };

	g_ptr_array_add(directories, fixture.workshop->path);
	g_free(workshop_run(fixture.workshop,
			    "printf '40000 10 serve\\n40010 10 serve\\n' > \"$OUT/perf-%u.map\"",
			    parent));
	builder_event(fixture.builder, "cycles", 0);
	builder_exec(fixture.builder, 1, parent, "server");
	builder_mmap(fixture.builder, 2, parent, 0x40000, 0x1000, 0, "//anon");
	for (uint32_t child = parent + 1; child < parent + 4; child++) {
		builder_fork(fixture.builder, child, child, child, child - 1, child - 1);
		builder_sample(fixture.builder, 2 * child, child, child, 1,
			       WORDS(0x40000 + child % 2 * 0x10));
	}
	fixture.profile = profile_load(builder_open(fixture.builder), &options, NULL, NULL);
	assert_rows(fixture.profile, NULL, "serve");
}

static uint32_t find_line(const struct listing *listing, const char *text)
{
	uint32_t line = 0;

	while (strcmp(listing->lines[line].text, text) != 0)
		assert_true(++line < listing->count);
	return line;
}

static void annotation_has_every_copy(void **state G_GNUC_UNUSED)
{
	SCOPED(fixture) fixture = compiled("-g");
	OWNED(view) *view = view_of(&fixture, "");
	g_autoptr(GPtrArray) found = annotation_find_named(view, "scale");

	assert_int_equal(found->len, 1);

	OWNED(annotation) *annotation = annotation_new(view, found->pdata[0], NULL);

	assert_int_equal(annotation->self.samples, samples_with(&fixture, "focus ^scale$"));
	assert_int_equal(annotation->host_count, 4);
	for (uint32_t host = 0; host < annotation->host_count; host++) {
		uint64_t samples = 0;

		annotation_open_host(annotation, host);

		const struct listing *listing = annotation_listing(annotation, LAYOUT_INTERLEAVED);

		for (uint32_t i = 0; i < listing->count; i++)
			samples += listing->lines[i].self.samples;
		assert_int_equal(samples, annotation->self.samples);
		assert_int_equal(listing->lines[find_line(listing, "scale.cold")].host == NO_ID,
				 !annotation->inlined_into);
		find_line(listing, "inlined into drive.cold");
	}
}

static void names_have_one_spelling(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *name, *expected;
		bool dotted;
	} cases[] = {
		{ "scale.constprop.0.isra.0.cold", "scale", false },
		{ "scale.lto_priv.0", "scale", false },
		{ "main.cold", "main.cold", true },
		{ "main.init.0", "main.init.0", true },
		{ "__GI___libc_read", "read", false },
		{ "main::$_0::operator()", "main::{lambda#1}::operator()", false },
		{ "f()::'lambda0'(int)::operator()", "f()::{lambda(int)#2}::operator()", false },
		{ "sort<main()::<lambda(int, int)> >", "sort<main()::{lambda(int, int)} >", false },
		{ "sort<(lambda at a.cc:3:4)>", "sort<{lambda}>", false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = spell_plainly(g_strdup(cases[i].name), cases[i].dotted);

		assert_string_equal(name, cases[i].expected);
	}
}

static void namespaces_of_each_language(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "geo::Mesh<std::string>::area", "geo" },
		{ "sort<geo::Mesh>", "[none]" },
		{ "<app::Row as core::fmt::Debug>::fmt", "app" },
		{ "<alloc::vec::Vec<T> as app::Store>::put", "app" },
		{ "<&mut I as core::iter::Iterator>::next", "core" },
		{ "<alloc::vec::Vec<app::Row>>::push", "alloc" },
		{ "example.com/shop/cart.(*Basket).Total", "example.com/shop/cart" },
		{ "main", "[none]" },
	};
	const struct object object = { .kind = OBJECT_FILE, .name = "program" };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) text = g_string_new(NULL);

		function_append_namespace(&(struct function){ cases[i][0], "", .object = &object },
					  text);
		assert_string_equal(text->str, cases[i][1]);
	}
}

static void libraries_that_were_linked_in_are_not_own_code(void **state G_GNUC_UNUSED)
{
	SCOPED(fixture)
	fixture = with_symbols(
		"main malloc __libc_start_main _ZNSt6vectorIiE5clearEv _ZN4core4turnEv "
		"_ZN4core3fmt5write17h0123456789abcdefE _ZN3app4turn17h0123456789abcdefE "
		"runtime.mallocgc net/http.Serve main.work");
	g_autofree bool *foreign = g_new0(bool, fixture.profile->names->function_count);

	mark_foreign_functions(fixture.profile, foreign);
	assert_rows(fixture.profile, foreign, "app::turn\ncore::turn\nmain\nmain.work");
}

static void a_filter_tells_inlined_functions_of_two_objects_apart(void **state G_GNUC_UNUSED)
{
	static const struct object objects[] = { { .path = "/a", .name = "a" },
						 { .path = "/b", .name = "b" } };
	static const struct source_frame frames[] = { { .name = "futex_wait" },
						      { .name = "lock" } };
	OWNED(profile) *profile = profile_new(&(struct load_options){ .jobs = 1 });

	profile_add_source(profile, "listed", "pprof");
	for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
		struct location location = {
			.offset = profile_list_frames(profile, frames, G_N_ELEMENTS(frames)),
			.object = profile_add_object(
				profile, (struct profile_object){ .object = &objects[i] }),
		};

		profile_add_locations(profile, &location, 1);
	}
	profile_name_locations(profile, true, NULL);

	const struct names *names = profile->names;

	for (uint32_t location = 0; location < names->location_count; location++) {
		const struct function *inlined =
			names_shown_function(names, names->first_frame[location]);
		OWNED(selection) *chosen = selection_new();
		g_autofree bool *matches = g_new0(bool, names->function_count);

		assert_true(inlined->inlined);
		view_select_function(&(struct view){ .profile = profile }, NULL, inlined,
				     FILTER_FOCUS, chosen);

		/* The text that the user sees means the same. */
		assert_true(selection_add(chosen, FILTER_FOCUS,
					  selection_filter(chosen, 0)->argument, NULL));
		for (guint i = 0; i < chosen->filters->len; i++) {
			memset(matches, 0, names->function_count);
			assert_true(match_functions(profile, selection_filter(chosen, i), matches,
						    NULL));
			for (uint32_t id = 0; id < names->function_count; id++)
				assert_int_equal(matches[id], id == inlined->id);
		}
	}
}

static const struct source_frame two_calls[][2] = { { { .name = "inner" }, { .name = "first" } },
						    { { .name = "inner" }, { .name = "second" } } };

/* All but the last are in the first of the two calls. */
static struct profile *with_listed_locations(uint32_t count)
{
	static const struct object library = { .path = "/a", .name = "a" };
	struct profile *profile = profile_new(&(struct load_options){ .jobs = 2 });

	profile_add_source(profile, "listed", "pprof");

	uint32_t object =
		profile_add_object(profile, (struct profile_object){ .object = &library });
	uint64_t first = profile_list_frames(profile, two_calls[0], 2);
	uint64_t second = profile_list_frames(profile, two_calls[1], 2);
	struct location *locations = profile_append_locations(profile, count);

	for (uint32_t i = 0; i < count; i++)
		locations[i] = (struct location){ .offset = i + 1 < count ? first : second,
						  .object = object };
	return profile;
}

static void an_object_keeps_its_functions_between_lookups(void **state G_GNUC_UNUSED)
{
	enum {
		COUNT = (1 << 19) + 2 /* more than one lookup takes */
	};
	OWNED(profile) *profile = with_listed_locations(COUNT);
	struct location again = profile->locations[0];

	profile_name_locations(profile, true, NULL);
	profile_add_locations(profile, &again, 1);
	profile_name_locations(profile, true, NULL);

	const struct names *names = profile->names;

	assert_int_equal(names->function_count, 4);
	assert_string_equal(names_function_at(names, COUNT - 2)->name, "first");
	assert_string_equal(names_function_at(names, COUNT - 1)->name, "second");
	assert_string_equal(names_function_at(names, COUNT)->name, "first");
	assert_string_equal(names_shown_function(names, names->first_frame[COUNT])->name, "inner");
}

static void cancelling_leaves_locations_unnamed(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = with_listed_locations(2);
	atomic_bool cancelled = true;

	parallel_cancel_on(&cancelled);
	profile_name_locations(profile, true, NULL);
	parallel_cancel_on(NULL);
	assert_string_equal(names_function_at(profile->names, 1)->name, "[a]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_object_keeps_its_functions_between_lookups),
		cmocka_unit_test(cancelling_leaves_locations_unnamed),
		cmocka_unit_test(debug_information_joins_copies),
		cmocka_unit_test(a_headers_lambda_is_one_row_in_each_dwarf_version),
		cmocka_unit_test(symbols_alone_keep_statics_apart),
		cmocka_unit_test(patterns_can_name_one_clone),
		cmocka_unit_test(a_filter_tells_inlined_functions_of_two_objects_apart),
		cmocka_unit_test(rust_hashes_tell_only_closures_apart),
		cmocka_unit_test(forked_workers_share_generated_functions),
		cmocka_unit_test(annotation_has_every_copy),
		cmocka_unit_test(names_have_one_spelling),
		cmocka_unit_test(namespaces_of_each_language),
		cmocka_unit_test(libraries_that_were_linked_in_are_not_own_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
