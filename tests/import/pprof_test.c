/* pprof profiles as input. */
#include "analysis/paths/view_paths.h"
#include "export/pprof/wire.h"
#include "export/report.h"
#include "support/compared.h"
#include "support/exported.h"
#include "support/sandbox.h"
#include "support/screen.h"

enum {
	MIB = 1 << 20,
	SECOND = 1000000000,
};

/* A profile as Go writes one, with the strings last. */
struct description {
	const char *types; /* "samples/count cpu/nanoseconds" */

	/* A line for each: the stack, with + before an inlined function, the values and a thread.
	 */
	const char *samples;
	const char *period_type, *default_type, *drop_frames, *keep_frames;
	uint64_t period, duration_ns;
};

static uint64_t string_index(GPtrArray *strings, const char *text)
{
	guint index = strings->len;

	if (!g_ptr_array_find_with_equal_func(strings, text ? text : "", g_str_equal, &index))
		g_ptr_array_add(strings, g_strdup(text ? text : ""));
	return index;
}

static void add_pair(GString *out, unsigned field, uint64_t first, uint64_t second)
{
	g_autoptr(GString) message = g_string_new(NULL);

	wire_number(message, 1, first);
	wire_number(message, 2, second);
	wire_move(out, field, message);
}

static void add_type(GString *out, unsigned field, GPtrArray *strings, const char *type)
{
	g_auto(GStrv) parts = g_strsplit(type, "/", 2);
	uint64_t name = string_index(strings, parts[0]);

	add_pair(out, field, name, string_index(strings, parts[1]));
}

/* A function's id is its name's index. Locations get ids that do not count from 1. */
static uint64_t add_location(GString *out, GPtrArray *strings, const char *text)
{
	g_auto(GStrv) names = g_strsplit(text, "+", -1);
	g_autoptr(GString) location = g_string_new(NULL);
	uint64_t id = 1000 + string_index(strings, text);

	wire_number(location, 1, id);
	for (guint i = g_strv_length(names); i-- > 0;) {
		uint64_t name = string_index(strings, names[i]);

		add_pair(location, 4, name, 12);
		add_pair(out, 5, name, name);
	}
	wire_move(out, 4, location);
	return id;
}

static void add_sample(GString *out, GPtrArray *strings, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_auto(GStrv) locations = g_strsplit(words[0], ";", -1);
	g_autoptr(GString) sample = g_string_new(NULL);

	for (guint i = g_strv_length(locations); i-- > 0;)
		wire_number(sample, 1, add_location(out, strings, locations[i]));
	for (char **word = words + 1; *word; word++) {
		uint8_t packed[WIRE_MAX_VARINT];
		uint8_t *end = wire_put_varint(packed, (uint64_t)g_ascii_strtoll(*word, NULL, 10));
		uint64_t key = string_index(strings, "thread");

		if (g_ascii_isalpha(**word))
			add_pair(sample, 3, key, string_index(strings, *word));
		else
			wire_bytes(sample, 2, packed, (size_t)(end - packed));
	}
	wire_move(out, 2, sample);
}

static GString *encode(struct description description)
{
	GString *out = g_string_new(NULL);
	g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) types = g_strsplit(description.types, " ", -1);
	g_auto(GStrv) samples = g_strsplit(description.samples, "\n", -1);

	string_index(strings, "");
	for (char **type = types; *type; type++)
		add_type(out, 1, strings, *type);
	for (char **sample = samples; *sample; sample++)
		add_sample(out, strings, *sample);
	if (description.period_type)
		add_type(out, 11, strings, description.period_type);
	wire_number(out, 7, string_index(strings, description.drop_frames));
	wire_number(out, 8, string_index(strings, description.keep_frames));
	wire_number(out, 10, description.duration_ns);
	wire_number(out, 12, description.period);
	wire_number(out, 14, string_index(strings, description.default_type));
	for (guint i = 0; i < strings->len; i++)
		wire_bytes(out, 6, strings->pdata[i], strlen(strings->pdata[i]));
	return out;
}

/* Takes the file over. */
static struct profile *load_file(GString *file)
{
	g_autoptr(GString) owned = file;
	g_autoptr(GError) error = NULL;
	struct profile *profile = try_load_bytes(owned->str, owned->len, &error);

	assert_string_equal(error ? error->message : "", "");
	return profile;
}

static struct profile *reloaded(struct profile *profile, const char *words)
{
	return load_file(exported("pprof", profile, words, (struct export_request){ 0 }));
}

static struct screen *browse(struct description description)
{
	g_autoptr(GString) file = encode(description);

	assert_true(g_file_set_contents("in.pb", file->str, (gssize)file->len, NULL));
	return screen_open("in.pb");
}

#define DESCRIBE(...) ((struct description){ __VA_ARGS__ })
#define LOAD(...) load_file(encode(DESCRIBE(__VA_ARGS__)))
#define HEAP \
	.types = "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes", \
	.period_type = "space/bytes", .period = MIB / 2

static const struct event *default_event(const struct profile *profile)
{
	return &profile->events[profile->default_event];
}

static void our_pprof_comes_back_with_inlined_frames_and_lines(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *original = inlining_profile();
	g_autoptr(GString) file = exported("pprof", original, "", (struct export_request){ 0 });
	OWNED(profile) *profile = try_load_bytes(file->str, file->len, NULL);
	OWNED(view) *view = letters_view(profile, "");
	OWNED(table) *table = table_new(&view, 1, "sym,srcline", NULL);

	for (int inlines = 0; inlines < 2; inlines++) {
		const char *words = inlines ? "" : "no-inline";
		g_autoptr(GString) expected =
			exported("folded", original, words, (struct export_request){ 0 });

		assert_exported("folded", profile, words, expected->str);
	}
	assert_int_equal(profile->event_count, 1);
	assert_int_equal(view->total.samples, 1);
	assert_true(table->rows[0].function->inlined);
	assert_true(g_str_has_suffix(table->rows[0].values[1]->label, "program.c:2"));
	assert_load_refused(file->str, file->len - 9, "cut short");
}

static void each_kind_of_value_is_an_event(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *cpu = LOAD(.types = "samples/count cpu/milliseconds", .samples = "f 3 30");
	OWNED(profile) *heap = LOAD(.types = "objects/count space/kilobytes", .samples = "f 2 4");

	assert_exported("folded", cpu, "", "f 30000000\n");
	assert_int_equal(cpu->events[0].total.samples, 3);
	assert_string_equal(cpu->events[0].quantity, "cpu-clock");
	assert_exported("folded", heap, "", "f 4096\n");
	assert_exported("folded", heap, "event objects", "f 2\n");
}

static void the_period_tells_the_samples(void **state G_GNUC_UNUSED)
{
	SCOPED(compared)
	grown = compared_of(LOAD(HEAP, .samples = "f 0 0 1 120000000"),
			    LOAD(HEAP, .samples = "f 0 0 1 440000000"), "", NULL);
	SCOPED(compared)
	same = compared_of(LOAD(HEAP, .samples = "f 0 0 32768 524296"),
			   LOAD(HEAP, .samples = "f 0 0 98304 1572888"), "", NULL);
	OWNED(profile) *cpu = LOAD(.types = "cpu/nanoseconds", .samples = "f 30000000",
				   .period_type = "cpu/milliseconds", .period = 10);

	assert_int_equal(count_flagged(&grown), 1);
	assert_int_equal(count_flagged(&same), 0);
	assert_true(same.answer.comparison->noise_is_known);
	assert_true(same.now->events[2].traits & EVENT_HAS_WEIGHTS_ONLY);
	assert_int_equal(cpu->events->total.samples, 3);
}

static void delays_are_weights_and_stay_so(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *mutex =
		LOAD(.types = "contentions/count delay/nanoseconds", .samples = "f 7 8123\ng 2 977",
		     .period_type = "contentions/count", .period = 1);
	OWNED(profile) *again = reloaded(mutex, "event delay");

	assert_false(mutex->events[0].traits & EVENT_HAS_WEIGHTS_ONLY);
	assert_true(mutex->events[1].traits & EVENT_HAS_WEIGHTS_ONLY);
	assert_true(default_event(again)->traits & EVENT_HAS_WEIGHTS_ONLY);
	assert_int_equal(default_event(again)->total.period, 9100);
	assert_int_equal(again->sources->elapsed_ns, 0);
}

static void the_duration_gives_a_rate(void **state G_GNUC_UNUSED)
{
	struct profile *base =
		LOAD(.types = "samples/count", .samples = "f 100", .duration_ns = SECOND);
	OWNED(profile) *now =
		LOAD(.types = "samples/count", .samples = "f 300", .duration_ns = 3ULL * SECOND);
	SCOPED(compared) compared = compared_of(base, reloaded(now, ""), "by rate", NULL);

	assert_float_equal(compared_row(&compared, "f")->self.now, 100, 1e-6);
	assert_float_equal(compared_row(&compared, "f")->self.amount, 0, 1e-6);
	assert_float_equal(compared.answer.comparison->elapsed.change.amount, 2, 1e-6);
}

static void bytes_are_shown_as_bytes(void **state G_GNUC_UNUSED)
{
	struct description description = { HEAP,
					   .samples = "m;f 0 0 1 3145728\nm;g 0 0 1 1048576" };
	OWNED(screen) *screen = browse(description);
	OWNED(profile) *profile = load_file(encode(description));
	SCOPED(compared)
	compared = compared_of(reloaded(profile, "focus g"), reloaded(profile, ""), "", NULL);
	OWNED(output) *output = output_new_memory();

	diff_write(compared.table, STYLE_TEXT, 0, output);
	assert_non_null(strstr(output->buffer->str, "inuse_space, 4.00 MiB\n"));
	assert_non_null(strstr(output->buffer->str, "per run 1.00 MiB → 4.00 MiB"));
	assert_screen_has(screen, "inuse_space 4/4  4.00 MiB");
	assert_screen_has(screen, "Bytes");
	assert_screen_has(screen, "3.00 MiB");
	screen_type(screen, "f");
	assert_screen_has(screen, "3.00 MiB of 4.00 MiB (75.0%)");
}

static void a_kind_with_negative_values_is_left_out(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *delta = LOAD(HEAP, .samples = "f 1 4096 -1 -1024\ng 1 8 1 8");
	g_autoptr(GString) difference =
		encode(DESCRIBE(.types = "samples/count cpu/nanoseconds", .samples = "f -1 -30"));

	assert_int_equal(delta->event_count, 2);
	assert_exported("folded", delta, "", "f 4096\ng 8\n");
	assert_string_equal(g_array_index(delta->faults.damage, struct damage, 0).text,
			    "not read, for their negative values: inuse_objects, inuse_space");
	assert_load_refused(difference->str, difference->len, "negative values");
}

static void the_default_event_has_costs(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *named = LOAD(HEAP, .samples = "f 1 8 1 8", .default_type = "alloc_space");
	OWNED(profile) *freed = LOAD(HEAP, .samples = "f 1 8 0 0", .default_type = "inuse_space");
	OWNED(profile) *counted =
		LOAD(.types = "samples/count cpu/nanoseconds", .samples = "f 3 0");
	OWNED(profile) *empty = LOAD(HEAP, .samples = "");

	assert_string_equal(default_event(named)->name, "alloc_space");
	assert_string_equal(default_event(freed)->name, "alloc_space");
	assert_exported("folded", counted, "", "f 3\n");
	assert_exported("folded", empty, "", "");
}

static void frames_are_dropped_as_the_profile_says(void **state G_GNUC_UNUSED)
{
	struct description description = {
		.types = "samples/count",
		.samples = "m;a;malloc;sbrk 1\nm;b+tc_new+grow;sbrk 2\nm;tc_keep;c 4\nmalloc;d 8\n"
			   "m;e;tc_new(int) 16\nm;f;_Z6tc_newi 32\nm;xmalloc 64",
		.drop_frames = "malloc|tc_.*w|tc_keep",
		.keep_frames = "tc_keep",
	};
	OWNED(profile) *profile = load_file(encode(description));

	description.drop_frames = "(";

	OWNED(profile) *invalid = load_file(encode(description));

	assert_exported("folded", profile, "",
			"m;a 1\nm;b 2\nm;tc_keep;c 4\nmalloc;d 8\nm;e 16\nm;f 32\nm;xmalloc 64\n");
	assert_int_equal(profile->faults.damage->len, 0);
	assert_int_equal(invalid->faults.damage->len, 1);
	assert_exported("folded", invalid, "focus ^a$", "m;a;malloc;sbrk 1\n");
}

static void a_thread_without_an_id_goes_by_its_name(void **state G_GNUC_UNUSED)
{
	OWNED(screen) *screen = browse(
		DESCRIBE(.types = "samples/count", .samples = "parse 7 reader\nflush 3 writer"));

	screen_type(screen, "t");
	assert_screen_has(screen, "comm reader");
	assert_screen_lacks(screen, "flush");
	screen_type(screen, "t");
	assert_screen_has(screen, "flush");
}

static void hidden_stacks_keep_their_name(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = LOAD(.types = "samples/count", .samples = "f 7\nf;g 3");
	OWNED(profile) *again = reloaded(profile, "hide ^f$");

	assert_exported("folded", again, "", "[hidden] 7\ng 3\n");
}

/* Location 1 has as many inlined frames as a stack may have. */
static GString *with_deep_samples(size_t sample_count, size_t depth)
{
	GString *out = encode(DESCRIBE(.types = "samples/count", .samples = ""));
	g_autoptr(GString) message = g_string_new(NULL);

	wire_number(message, 1, 1);
	for (size_t i = 0; i < MAX_STACK_DEPTH; i++)
		add_pair(message, 4, 1, 1);
	wire_move(out, 4, message);
	while (sample_count--) {
		for (size_t i = 0; i < depth; i++)
			wire_number(message, 1, 1);
		wire_number(message, 2, 1);
		wire_move(out, 2, message);
	}
	return out;
}

static void small_files_stay_small(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *deep = load_file(with_deep_samples(1, MAX_STACK_DEPTH));
	OWNED(view) *view = letters_view(deep, "");
	g_autoptr(GString) many = with_deep_samples(10000, 1);
	GString *zeros = encode(DESCRIBE(.types = "samples/count", .samples = "f 1"));

	for (int i = 0; i < 1000; i++)
		wire_bytes(zeros, 2, "\x10\x00", 2);

	OWNED(profile) *sparse = load_file(zeros);

	assert_int_equal(view_paths(view)->tree->longest, MAX_STACK_DEPTH);
	assert_load_refused(many->str, many->len, "more than 64 MiB plus 12 times its size");
	assert_int_equal(sparse->samples.count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(our_pprof_comes_back_with_inlined_frames_and_lines),
		cmocka_unit_test(each_kind_of_value_is_an_event),
		cmocka_unit_test(the_period_tells_the_samples),
		cmocka_unit_test(delays_are_weights_and_stay_so),
		cmocka_unit_test(the_duration_gives_a_rate),
		cmocka_unit_test(bytes_are_shown_as_bytes),
		cmocka_unit_test(a_kind_with_negative_values_is_left_out),
		cmocka_unit_test(the_default_event_has_costs),
		cmocka_unit_test(frames_are_dropped_as_the_profile_says),
		cmocka_unit_test(a_thread_without_an_id_goes_by_its_name),
		cmocka_unit_test(hidden_stacks_keep_their_name),
		cmocka_unit_test(small_files_stay_small),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
