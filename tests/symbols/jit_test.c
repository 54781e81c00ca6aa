#include "support/subject.h"
#include "symbols/binary.h"
#include "symbols/generated_name.h"

#include <stdio.h>
#include <unistd.h>

#define CODE ((uint64_t)0x40000)
#define MAP_NAME "perf-5000000.map"
#define DUMP_NAME "jit-5000000.dump"

enum {
	CODE_SIZE = 24,
	ANNOUNCED = 100, /* when the jitdump is mapped */
};

static struct subject *subject_with_generated_code(void)
{
	struct subject *subject = subject_new();

	builder_mmap(subject->builder, 1, SUBJECT_PID, CODE, 0x10000, 0, "//anon");
	return subject;
}

static void a_perf_map_names_generated_code(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_with_generated_code();

	assert_non_null(strstr(subject_log(subject, CODE)->fix, "perf-PID.map"));
	sandbox_write(MAP_NAME, "\xef\xbb\xbf"
				"40000 100 JS:*old file.js:1\r\n"
				"not a line\n\n"
				"0x40010 0x10 newer\r"
				"40200 10 unfinished");
	subject_add_debug_dir(subject, ".");
	assert_string_equal(subject_name(subject, CODE), "JS:*old file.js:1");
	assert_string_equal(subject_name(subject, CODE + 0x10), "newer" UNCERTAIN_SUFFIX);
	assert_string_equal(subject_name(subject, CODE + 0x20), "JS:*old file.js:1");
	assert_string_equal(subject_name(subject, CODE + 0x100), "?");
	assert_string_equal(subject_name(subject, CODE + 0x200), "unfinished");

	sandbox_write(MAP_NAME, "something else\n");
	subject_unload(subject);
	assert_refused(subject_log(subject, CODE), MAP_NAME, "START SIZE NAME");
}

static void a_perf_map_is_held_against_the_life_of_its_process(void **state G_GNUC_UNUSED)
{
	static const struct {
		int64_t began; /* seconds from now */
		const char *name;
	} cases[] = { { 0, "own" }, { 3600, "?" }, { -3600, "own" } };

	sandbox_write(MAP_NAME, "40000 10 own\n");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		OWNED(subject) *subject = subject_new();

		builder_exec(subject->builder, 1, SUBJECT_PID, "jit");
		builder_mmap(subject->builder, 1, SUBJECT_PID, CODE, 0x10000, 0, "//anon");
		builder_exit(subject->builder, 2, SUBJECT_PID, SUBJECT_PID);
		subject_record_clock(subject, cases[i].began);
		subject_add_debug_dir(subject, "."); /* a copy, which may have been made later */
		assert_string_equal(subject_name(subject, CODE), cases[i].name);
	}
}

static void a_child_has_its_own_map_and_then_its_parents(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_with_generated_code();

	builder_fork(subject->builder, 2, SUBJECT_PID + 1, SUBJECT_PID + 1, SUBJECT_PID,
		     SUBJECT_PID);
	builder_mmap(subject->builder, 3, SUBJECT_PID + 1, 0x60000, 0x1000, 0, "//anon");
	sandbox_write(MAP_NAME, "40000 10 inherited\n40010 10 parents\n60000 10 after_the_fork\n");
	sandbox_write("perf-5000001.map", "40010 10 childs\n");
	subject_add_debug_dir(subject, ".");
	assert_string_equal(subject_name(subject, CODE + 0x10), "parents");
	subject->pid++;
	assert_string_equal(subject_name(subject, CODE), "inherited");
	assert_string_equal(subject_name(subject, CODE + 0x10), "childs");
	assert_string_equal(subject_name(subject, 0x60000), "?");
}

static void a_growing_map_agrees_with_a_table_of_bytes(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);

	for (int round = 0; round < 20; round++) {
		OWNED(subject) *subject = subject_with_generated_code();
		g_autoptr(GString) text = g_string_new(NULL);
		char last[64] = { 0 };
		bool uncertain[64] = { 0 };

		subject_add_debug_dir(subject, ".");
		subject_load(subject);
		for (int line = 0; line < 12; line++) {
			int start = g_rand_int_range(random, 0, 48),
			    size = g_rand_int_range(random, 1, 16);
			char name = (char)g_rand_int_range(random, 'a', 'd');

			g_string_append_printf(text, "%x %x %c\n", (int)CODE + start, size, name);
			for (int at = start; at < start + size; last[at++] = name)
				uncertain[at] |= last[at] && last[at] != name;
			if (g_rand_int_range(random, 0, 3))
				continue;
			sandbox_write(MAP_NAME, text->str);
			subject_next_batch(subject);
			for (size_t at = 0; at < sizeof last; at++) {
				g_autofree char *expected =
					g_strdup_printf("%c%s", last[at] ? last[at] : '?',
							uncertain[at] ? UNCERTAIN_SUFFIX : "");

				assert_string_equal(subject_name(subject, CODE + at), expected);
			}
		}
	}
}

static void a_rewritten_map_adds_to_what_it_had(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_with_generated_code();

	sandbox_write(MAP_NAME, "40000 10 dropped\n40010 10 kept\n40020 10 replaced\n");
	subject_add_debug_dir(subject, ".");
	assert_string_equal(subject_name(subject, CODE + 0x20), "replaced");
	sandbox_write(MAP_NAME, "40010 10 kept\n40020 10 newer\n");
	subject_next_batch(subject);
	assert_string_equal(subject_name(subject, CODE), "dropped");
	assert_string_equal(subject_name(subject, CODE + 0x10), "kept");
	assert_string_equal(subject_name(subject, CODE + 0x20), "newer" UNCERTAIN_SUFFIX);
}

static void symbols_give_a_plain_name_and_a_file(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "JS:*total /srv/cart.js:12:3", "total|cart.js|/srv/cart.js|12" },
		{ "JS:o+get total /my app/a b.js:2:3", "get total|a b.js|/my app/a b.js|2" },
		{ "JS:*'open file:///srv/a.mjs:1:9", "open|a.mjs|/srv/a.mjs|1" },
		{ "JS:~ /srv/cart.js:7:1", "(anonymous:7)|cart.js|/srv/cart.js|7" },
		{ "JS:^read node:internal/fs:5:1", "read|node:internal/fs|node:internal/fs|5" },
		{ "LazyCompile:*f a.js:1 (uncertain)", "f (uncertain)|a.js|a.js|1" },
		{ "JS:*GET /api/users /srv/a.js:1:2", "GET /api/users|a.js|/srv/a.js|1" },
		{ "JS:*hot my pages/a b.js:1:2", "hot|my pages/a b.js|my pages/a b.js|1" },
		{ "JS:*made :3:4", "made|[eval]|[eval]|0" },
		{ "JS:mix-12-turbofan", "mix|[wasm]|[wasm]|0" },
		{ "int[] shop.Mill$Stone.<init>(long, a.B)",
		  "shop.Mill$Stone.<init>|Mill$Stone.class|shop.Mill$Stone|0" },
		{ "instance class [A]B`1<!0> [Shop] Shop.Cart`1[System.Int32]::Add(int32[],class "
		  "[A]C)[OptimizedTier1]",
		  "Shop.Cart`1.Add|Shop.dll|Shop.dll|0" },
		{ "$mill:'-batch/1-fun-0-'/2-CodeInfoPrologue",
		  "mill:'-batch/1-fun-0-'/2|mill.beam|mill.beam|0" },
		{ "$'Elixir.Shop':add/1",
		  "'Elixir.Shop':add/1|Elixir.Shop.beam|Elixir.Shop.beam|0" },
		{ "$global::apply_fun_shared", "" },
		{ "Builtin:ArrayMap", "" },
		{ "StubRoutines (1)", "" },
		{ "void a.Mill$$Lambda$1/0x000080.run()",
		  "a.Mill$$Lambda$1.run|Mill.class|a.Mill|0" },
		{ "stub ReportStubBlock<MethodCallThunk>", "" },
		{ "py::parse:/srv/app.py", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		SCOPED(generated_name) parsed = { 0 };
		g_autofree char *got =
			generated_name_parse(cases[i][0], &parsed)
				? g_strdup_printf("%s|%s|%s|%u", parsed.name, parsed.file,
						  parsed.path, parsed.line)
				: g_strdup("");

		assert_string_equal(got, cases[i][1]);
	}
}

static void write_numbers(struct packer packer, size_t size, struct words numbers)
{
	for (size_t i = 0; i < numbers.count; i++)
		packer_number(packer, words_get(numbers, i), size);
}

static size_t begin_record(struct packer packer, uint32_t kind, uint64_t time)
{
	size_t start = packer.out->len;

	write_numbers(packer, 4, WORDS(kind, 0));
	packer_number(packer, time, 8);
	return start;
}

static void end_record(struct packer packer, size_t start)
{
	packer_patch(packer, start + 4, packer.out->len - start, 4);
}

static void write_load(struct packer packer, uint64_t time, uint64_t number, const char *name)
{
	size_t start = begin_record(packer, 0, time);

	write_numbers(packer, 8, WORDS(0, CODE, CODE, CODE_SIZE, number));
	packer_string(packer, name);
	for (size_t i = 0; i < CODE_SIZE; i++)
		packer_number(packer, (uint8_t)name[0], 1);
	end_record(packer, start);
}

static void write_line(struct packer packer, uint64_t address, uint32_t line, const char *file)
{
	packer_number(packer, address, 8);
	write_numbers(packer, 4, WORDS(line, 0));
	packer_string(packer, file);
}

/* "first" is loaded, then moved away, and "second" takes its place: at 100, 200 and 300 ns. */
static GString *make_jitdump(bool swapped, uint64_t start_time)
{
	struct packer packer = { g_string_new(NULL), swapped };

	write_numbers(packer, 4, WORDS(0x4a695444, 1, 40, EM_AARCH64, 0, SUBJECT_PID));
	write_numbers(packer, 8, WORDS(start_time, 0));

	size_t start = begin_record(packer, 2, start_time + 100);

	write_numbers(packer, 8, WORDS(CODE, 2));
	write_line(packer, CODE + 4, 7, "a.js");
	write_line(packer, CODE + 8, 9, "\xff");
	end_record(packer, start);
	write_load(packer, start_time + 100, 1, "first");

	start = begin_record(packer, 1, start_time + 200);
	write_numbers(packer, 8, WORDS(0, CODE + 0x100, CODE, CODE + 0x100, CODE_SIZE, 1));
	end_record(packer, start);
	write_load(packer, start_time + 300, 2, "second");
	return packer.out;
}

static struct subject *subject_with_jitdump(const GString *dump, size_t length)
{
	struct subject *subject = subject_with_generated_code();

	sandbox_write_bytes(DUMP_NAME, dump->str, length);
	builder_mmap(subject->builder, ANNOUNCED, SUBJECT_PID, 0x1000, 0x1000, 0,
		     sandbox_path(DUMP_NAME));
	return subject;
}

static const char *name_at(struct subject *subject, uint64_t address, uint64_t time_ns)
{
	struct place place = subject_place_at(subject, address, time_ns);
	struct symbol symbol;

	symbolizer_find_functions(subject->symbolizer, place.object, &place.offset, 1, &symbol);
	return symbol.name ? symbol.name : "?";
}

static void reused_addresses_keep_their_names_on_any_clock(void **state G_GNUC_UNUSED)
{
	for (int same_clock = 0; same_clock < 2; same_clock++) {
		g_autoptr(GString) dump = make_jitdump(same_clock, same_clock ? ANNOUNCED : 777777);
		OWNED(subject) *subject = subject_with_jitdump(dump, dump->len);

		/* The JIT changes the protection of its memory, which the kernel reports as a
		 * mapping. */
		builder_mmap(subject->builder, ANNOUNCED + 150, SUBJECT_PID, CODE, 0x10000, 0,
			     "//anon");
		builder_attr_at(subject->builder, 0)->flags |= (uint64_t)same_clock
							       << ATTR_USE_CLOCKID;
		assert_string_equal(name_at(subject, CODE, ANNOUNCED + 99), "?");
		assert_string_equal(name_at(subject, CODE, ANNOUNCED + 100), "first");
		assert_string_equal(name_at(subject, CODE, ANNOUNCED + 199), "first");
		assert_string_equal(name_at(subject, CODE + 0x100, ANNOUNCED + 200), "first");
		assert_string_equal(name_at(subject, CODE, ANNOUNCED + 300), "second");
		assert_string_equal(name_at(subject, CODE + CODE_SIZE, ANNOUNCED + 300), "?");
	}
}

static void a_header_with_the_wall_clock_is_not_believed(void **state G_GNUC_UNUSED)
{
	const uint64_t day_ns = 86400 * UINT64_C(1000000000), wall_us = 1800000000000000;

	for (uint64_t uptime_ns = day_ns; uptime_ns < 99 * day_ns; uptime_ns *= 35) {
		g_autoptr(GString) dump = make_jitdump(false, uptime_ns);

		memcpy(dump->str + 24, &wall_us, sizeof wall_us);

		OWNED(subject) *subject = subject_with_jitdump(dump, dump->len);

		assert_string_equal(name_at(subject, CODE, ANNOUNCED + 50), "first");
		assert_string_equal(name_at(subject, CODE, ANNOUNCED + 250), "second");
	}
}

static void append_line(void *context, size_t index, const struct source_frame *frames,
			size_t count)
{
	assert_int_equal(count, 1);
	g_string_append_printf(context, "%zu %s:%u ", index, frames->file, frames->line);
}

static void a_jitdump_has_code_and_lines(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) dump = make_jitdump(false, ANNOUNCED);
	g_autoptr(GString) lines = g_string_new(NULL);
	OWNED(subject) *subject = subject_with_jitdump(dump, dump->len);
	struct place place = subject_place_at(subject, CODE, ANNOUNCED + 100);
	const uint64_t offsets[] = { place.offset, place.offset + 7, place.offset + 8,
				     subject_place(subject, CODE + 8).offset };

	symbolizer_find_source(subject->symbolizer, place.object, offsets, G_N_ELEMENTS(offsets),
			       SOURCE_INLINES_AND_LINES, 1, append_line, lines);
	assert_string_equal(lines->str, "1 a.js:7 2 a.js:9 ");
	assert_int_equal(subject_symbol(subject, CODE + 8).address, CODE);

	struct binary *binary = symbolizer_lock_binary(subject->symbolizer, place.object);
	struct bytes code = binary_code_at(binary, place.offset + 4);

	assert_int_equal(binary_target(binary).machine, EM_AARCH64);
	assert_int_equal(code.size, CODE_SIZE - 4);
	assert_int_equal(code.data[0], 'f');
	binary_unlock(binary);
}

static void lines_from_v8_are_moved_back(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) dump = make_jitdump(false, ANNOUNCED);
	g_autoptr(GString) lines = g_string_new(NULL);

	packer_patch((struct packer){ dump, false }, 16, 0xdeadbeef, 4);

	OWNED(subject) *subject = subject_with_jitdump(dump, dump->len);
	struct place place = subject_place_at(subject, CODE, ANNOUNCED + 100);

	symbolizer_find_source(subject->symbolizer, place.object, &place.offset, 1,
			       SOURCE_INLINES_AND_LINES, 1, append_line, lines);
	assert_string_equal(lines->str, "0 a.js:9 ");
}

static void a_jitdump_cut_short_keeps_its_whole_records(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) dump = make_jitdump(false, ANNOUNCED);
	const char *name = memmem(dump->str, dump->len, "first", sizeof "first");
	size_t first_end = (size_t)(name - dump->str) + sizeof "first" + CODE_SIZE;

	for (size_t length = 0; length < dump->len; length++) {
		OWNED(subject) *subject = subject_with_jitdump(dump, length);

		assert_string_equal(subject_name(subject, CODE),
				    length < first_end ? "?" : "first");
	}
}

static void a_jitdump_is_read_as_it_grows(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) dump = make_jitdump(false, ANNOUNCED);
	OWNED(subject) *subject = subject_with_jitdump(dump, 0);
	FILE *file = fopen(DUMP_NAME, "ae");

	subject_load(subject);
	for (size_t at = 0; at < dump->len; at++) {
		assert_string_not_equal(subject_name(subject, CODE), "second");
		assert_int_equal(write(fileno(file), dump->str + at, 1), 1);
		subject_next_batch(subject);
	}
	assert_int_equal(fclose(file), 0);
	assert_string_equal(name_at(subject, CODE + 0x100, ANNOUNCED + 200), "first");
	assert_string_equal(subject_name(subject, CODE), "second");
}

static void a_later_process_does_not_lend_its_jitdump(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) dump = make_jitdump(false, ANNOUNCED);
	OWNED(subject) *subject = subject_with_jitdump(dump, dump->len);

	sandbox_run("touch -d tomorrow " DUMP_NAME);
	assert_string_equal(subject_name(subject, CODE), "second");
	builder_exit(subject->builder, 1000, SUBJECT_PID, SUBJECT_PID);
	subject_unload(subject);
	assert_string_equal(subject_name(subject, CODE), "?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_perf_map_names_generated_code),
		cmocka_unit_test(reused_addresses_keep_their_names_on_any_clock),
		cmocka_unit_test(a_header_with_the_wall_clock_is_not_believed),
		cmocka_unit_test(a_jitdump_has_code_and_lines),
		cmocka_unit_test(lines_from_v8_are_moved_back),
		cmocka_unit_test(a_jitdump_cut_short_keeps_its_whole_records),
		cmocka_unit_test(a_perf_map_is_held_against_the_life_of_its_process),
		cmocka_unit_test(a_child_has_its_own_map_and_then_its_parents),
		cmocka_unit_test(a_growing_map_agrees_with_a_table_of_bytes),
		cmocka_unit_test(a_rewritten_map_adds_to_what_it_had),
		cmocka_unit_test(symbols_give_a_plain_name_and_a_file),
		cmocka_unit_test(a_jitdump_is_read_as_it_grows),
		cmocka_unit_test(a_later_process_does_not_lend_its_jitdump),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
