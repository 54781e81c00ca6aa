#include "base/arena.h"
#include "base/fatal.h"
#include "base/file.h"
#include "base/index.h"
#include "base/json.h"
#include "base/output.h"
#include "base/sort.h"
#include "base/text.h"
#include "support/test.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void index_numbers_keys_densely(void **state G_GNUC_UNUSED)
{
	SCOPED(index) index = { 0 };
	uint64_t absent = 1;

	index_init(&index, sizeof(uint64_t));
	for (uint32_t i = 0; i < 20000; i++) {
		uint64_t key = (uint64_t)(i % 5000) << 20;

		assert_int_equal(index_intern(&index, &key, sizeof key), i % 5000);
	}
	assert_int_equal(index.count, 5000);
	assert_int_equal(index_find(&index, &absent, sizeof absent), NO_ID);
}

static void an_arena_keeps_things_of_any_size(void **state G_GNUC_UNUSED)
{
	SCOPED(arena) arena = { 0 };
	g_autofree char *text = g_strnfill(20000, 'x');
	const char *copies[200];

	for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
		copies[i] = arena_keep_text(&arena, text + 99 * i);
	for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
		assert_string_equal(copies[i], text + 99 * i);
		assert_int_equal((uintptr_t)copies[i] % sizeof(uint64_t), 0);
	}
	assert_null(arena_keep_text(&arena, NULL));
}

/* Long runs take the merge, and shuffled keys the radix sort. */
static void sorting_is_stable_for_any_shape(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 200; round++) {
		size_t count = (size_t)g_rand_int_range(random, 0, 3000);
		int run_length = 1 << round % 10, shift = g_rand_int_range(random, 0, 54);
		g_autofree uint64_t *keys = big_new(uint64_t, count);

		for (size_t i = 0, value = 0; i < count; i++) {
			value = g_rand_int_range(random, 0, run_length) ? value + i % 2
									: g_rand_int(random) % 500;
			keys[i] = (uint64_t)value << shift | (round % 3 ? 0 : value * 40503);
		}

		g_autofree uint32_t *order = sort_order(keys, count);

		for (size_t i = 1; i < count; i++)
			assert_true(
				keys[order[i - 1]] < keys[order[i]] ||
				(keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
	}
}

static void text_loses_only_what_could_act(void **state G_GNUC_UNUSED)
{
	g_autofree char *text = text_printable("z\303\244\033[2J\n\302\233\377\347\267\232");
	OWNED(output) *output = output_new_memory();

	assert_string_equal(text, "zä�[2J���線");
	assert_int_equal(text_width("ä線x"), 4);
	assert_string_equal(text_count(1234567).text, "1,234,567");
	assert_string_equal(text_duration(999).text, "999 ns");
	assert_string_equal(text_duration(999999).text, "1.00 ms");
	assert_string_equal(text_duration(12340000000).text, "12.3 s");
	json_string(&(struct json){ .output = output }, NULL, "a\"b\\\t");
	output_hex(output, 255, 4);
	assert_string_equal(output->buffer->str, "\"a\\\"b\\\\�\"  ff");
}

struct place {
	char *directory, *path;
};

static int make_place(void **state)
{
	struct place *place = *state = g_new(struct place, 1);

	place->directory = g_dir_make_tmp(NULL, NULL);
	place->path = g_build_filename(place->directory, "file", NULL);
	return !g_file_set_contents(place->path, "old", -1, NULL);
}

/* Fails the test if it left a temporary file behind. */
static int remove_place(void **state)
{
	struct place *place = *state;
	int failed = g_unlink(place->path) || g_rmdir(place->directory);

	g_free(place->directory);
	g_free(place->path);
	g_free(place);
	return failed;
}

static void assert_contents(const char *path, const char *expected)
{
	g_autofree char *contents = NULL;

	assert_true(g_file_get_contents(path, &contents, NULL, NULL));
	assert_string_equal(contents, expected);
}

static void a_file_is_replaced_only_when_finished(void **state)
{
	const struct place *place = *state;
	struct output *abandoned = output_new(place->path, 0, NULL);

	output_text(abandoned, "half");
	output_flush(abandoned);
	output_free(abandoned);
	assert_contents(place->path, "old");

	OWNED(output) *output = output_new(place->path, 0, NULL);

	output_printf(output, "new %d", 1);
	assert_true(output_finish(output, NULL));
	assert_contents(place->path, "new 1");
}

static void a_full_disk_is_reported(void **state G_GNUC_UNUSED)
{
	OWNED(output) *output = output_new("/dev/full", 0, NULL);
	g_autoptr(GError) error = NULL;

	output_text(output, "x");
	assert_false(output_finish(output, &error));
	assert_string_equal(error->message, "/dev/full: No space left on device");
}

static void only_regular_files_are_opened(void **state)
{
	const struct place *place = *state;
	g_autoptr(GMappedFile) regular = file_map_regular(place->path, NULL);

	assert_int_equal(g_mapped_file_get_length(regular), 3);
	assert_int_equal(g_unlink(place->path), 0);
	assert_int_equal(mkfifo(place->path, 0600), 0);
	assert_int_equal(file_open_regular(place->path, NULL), -1);
	assert_int_equal(file_open_regular(place->directory, NULL), -1);
	assert_int_equal(file_open_regular("/dev/zero", NULL), -1);
}

/* Runs `end` in a child that is in the middle of replacing the file, and gives its wait status. */
static int end_while_writing(const struct place *place, void (*end)(const struct place *),
			     const char *message)
{
	int status = 0, channel[2];
	char said[200] = "";

	assert_int_equal(pipe(channel), 0);

	pid_t child = fork();

	if (child == 0) {
		dup2(channel[1], STDERR_FILENO);
		signal(SIGINT, SIG_DFL);
		signal(SIGSEGV, SIG_DFL);
		fatal_install();

		OWNED(output) *output = output_new(place->path, 0, NULL);

		end(place);
		_exit(99);
	}
	close(channel[1]);
	assert_true(read(channel[0], said, sizeof said - 1) >= 0);
	close(channel[0]);
	waitpid(child, &status, 0);
	assert_string_equal(said, message);
	assert_contents(place->path, "old");
	return status;
}

static void interrupt(const struct place *place G_GNUC_UNUSED)
{
	raise(SIGINT);
}

static void read_past_a_file(const struct place *place)
{
	size_t page = (size_t)getpagesize();
	const volatile char *mapped = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE,
					   file_open_regular(place->path, NULL), 0);

	(void)mapped[page];
}

G_GNUC_UNUSED static void overflow_the_stack(const struct place *place)
{
	void (*volatile again)(const struct place *) = overflow_the_stack;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	again(place);
	again(place);
}

static void allocate_too_much(const struct place *place G_GNUC_UNUSED)
{
	g_free(big_alloc(SIZE_MAX / 2, 4));
}

static void fatal_ends_leave_the_old_file_and_nothing_else(void **state)
{
	assert_int_equal(WTERMSIG(end_while_writing(*state, interrupt, "")), SIGINT);
#ifndef __SANITIZE_THREAD__ /* whose own record of the calls overflows first */
	assert_int_equal(WTERMSIG(end_while_writing(*state, overflow_the_stack, "")), SIGSEGV);
#endif
	assert_int_equal(
		WEXITSTATUS(end_while_writing(
			*state, read_past_a_file,
			"perfdive: an input file shrank or became unreadable while it was open\n")),
		1);
	assert_int_equal(WEXITSTATUS(end_while_writing(*state, allocate_too_much,
						       "perfdive: out of memory\n")),
			 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(index_numbers_keys_densely),
		cmocka_unit_test(an_arena_keeps_things_of_any_size),
		cmocka_unit_test(sorting_is_stable_for_any_shape),
		cmocka_unit_test(text_loses_only_what_could_act),
		cmocka_unit_test_setup_teardown(a_file_is_replaced_only_when_finished, make_place,
						remove_place),
		cmocka_unit_test(a_full_disk_is_reported),
		cmocka_unit_test_setup_teardown(only_regular_files_are_opened, make_place,
						remove_place),
		cmocka_unit_test_setup_teardown(fatal_ends_leave_the_old_file_and_nothing_else,
						make_place, remove_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
