/* More small binaries than stay open. */
#include "support/subject.h"
#include "symbols/state.h"

#include <unistd.h>

enum {
	RECENT_FILES = 8,
	COPIES = MAX_OPEN_FILES + 50,
	DISTANCE = 1 << 20,
};

static uint64_t address_in(uint32_t copy)
{
	static uint64_t function;

	function = function ? function : sandbox_symbol("lib.so", "twice");
	return SUBJECT_BASE + (uint64_t)copy * DISTANCE + function;
}

static int build_library(void **state)
{
	sandbox_enter(state);
	sandbox_write("lib.c", "\nint twice(int a) { return 2 * a; }\n");
	sandbox_run("cc -O1 -g -shared -fPIC lib.c -o lib.so");
	return 0;
}

/* The first copy is a file of its own, and the others are links. */
static struct subject *map_copies(void)
{
	struct subject *subject = subject_new();
	struct mmap_record mapping = subject_mapping_of("lib.so");
	const char *id = sandbox_build_id("lib.so");

	sandbox_run("rm -f 0.so && cp lib.so 0.so");
	for (uint32_t copy = 0; copy < COPIES; copy++, mapping.start += DISTANCE) {
		g_autofree char *name = g_strdup_printf("%u.so", copy);

		assert_true(g_file_test(name, G_FILE_TEST_EXISTS) || link("lib.so", name) == 0);
		mapping = (struct mmap_record){ mapping.pid,
						mapping.tid,
						mapping.start,
						mapping.length,
						mapping.pgoff,
						.prot = mapping.prot,
						.flags = mapping.flags,
						.path = sandbox_path(name) };
		subject_add_mapping(subject, mapping);
		subject_record_build_id(subject, mapping.path, id);
	}
	return subject;
}

static void name_all(struct subject *subject)
{
	assert_string_equal(subject_name(subject, address_in(0)), "twice");
	for (uint32_t copy = MAX_OPEN_FILES + 1; copy < COPIES; copy++)
		assert_string_equal(subject_name(subject, address_in(copy)), "twice");
	assert_int_equal(subject->symbolizer->store->open_files.length, RECENT_FILES);
}

/* The first copy comes after all that stay open. */
static struct subject *fill_up(void)
{
	struct subject *subject = map_copies();

	for (uint32_t copy = 1; copy <= MAX_OPEN_FILES; copy++)
		assert_string_equal(subject_name(subject, address_in(copy)), "twice");
	subject->symbolizer->store->most_recent_files = RECENT_FILES;
	return subject;
}

static struct bytes first_code(struct subject *subject)
{
	struct place place = subject_place(subject, address_in(0));
	struct binary *binary = symbolizer_lock_binary(subject->symbolizer, place.object);
	struct bytes code = binary_code_at(binary, place.offset);

	binary_unlock(binary);
	return code;
}

static void keep_line(void *line, size_t index G_GNUC_UNUSED, const struct source_frame *frames,
		      size_t count G_GNUC_UNUSED)
{
	*(uint32_t *)line = frames[0].line;
}

static uint32_t first_line(struct subject *subject)
{
	struct place place = subject_place(subject, address_in(0));
	uint32_t line = 0;

	symbolizer_find_source(subject->symbolizer, place.object, &place.offset, 1,
			       SOURCE_INLINES_AND_LINES, 1, keep_line, &line);
	return line;
}

static void a_closed_binary_gives_the_same_answers(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = fill_up();
	struct bytes code = first_code(subject);
	g_autoptr(GBytes) before = g_bytes_new(code.data, code.size);
	guint attempts = subject_log(subject, address_in(0))->attempts->len;

	assert_true(code.size > 0);
	assert_int_equal(first_line(subject), 2);
	name_all(subject);
	assert_true(subject->symbolizer->slots[subject_place(subject, address_in(0)).object]
			    .binary->is_closed);
	assert_memory_equal(code.data, g_bytes_get_data(before, NULL), code.size);
	assert_string_equal(subject_name(subject, address_in(0)), "twice");
	assert_int_equal(first_line(subject), 2);
	assert_int_equal(first_code(subject).size, code.size);
	assert_int_equal(subject_log(subject, address_in(0))->attempts->len, attempts);
}

static void a_file_replaced_while_closed_is_not_read(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = fill_up();

	name_all(subject);
	sandbox_run("echo 'int other(void) { return 1; }' | cc -g -shared -x c - -o new.so && mv "
		    "new.so 0.so");
	assert_int_equal(first_line(subject), 0);
	assert_int_equal(first_code(subject).size, 0);
	assert_string_equal(subject_name(subject, address_in(0)), "twice");
	assert_noted(subject_log(subject, address_in(0)), "no longer as it was");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_closed_binary_gives_the_same_answers),
		cmocka_unit_test(a_file_replaced_while_closed_is_not_read),
	};

	return cmocka_run_group_tests(tests, build_library, sandbox_leave);
}
