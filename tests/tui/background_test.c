/* The browser while a load goes on behind it. */
#include "support/churn.h"
#include "support/letters.h"
#include "support/sandbox.h"
#include "support/screen.h"

#include <fcntl.h>
#include <unistd.h>

static void add_rounds(struct builder *builder, uint64_t time_ns, uint64_t period,
		       const char *stack)
{
	for (uint64_t round = 0; round < 4; round++) {
		letters_sample(builder, time_ns + round, 7, 7, period, stack);
		builder_raw_record(builder, RECORD_FINISHED_ROUND, 0, (struct bytes){ 0 });
	}
}

/* Writes what the builder has gained. */
static void send_rest(struct builder *builder, int pipe, size_t *sent)
{
	g_autoptr(GBytes) all = builder_bytes(builder);
	size_t size;
	const char *bytes = g_bytes_get_data(all, &size);

	assert_int_equal(write(pipe, bytes + *sent, size - *sent), size - *sent);
	*sent = size;
}

/* The deadline only keeps a failure from hanging. */
static void wait_for_samples(struct screen *screen, uint64_t count)
{
	int64_t deadline_us = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND;

	while (!screen->app->session.view || screen->app->session.view->whole.samples < count) {
		assert_true(g_get_monotonic_time() < deadline_us);
		app_catch_up(screen->app, false);
		canvas_free(screen_paint(screen));
		g_usleep(2000);
	}
}

static void press(struct screen *screen, const char *keys)
{
	for (; *keys; keys++) {
		canvas_free(screen_paint(screen));
		app_input(screen->app,
			  (struct input){ .key = *keys == '\r'     ? INPUT_ENTER
						 : *keys == '\033' ? INPUT_ESCAPE
								   : (gunichar)*keys });
	}
}

static void cursor_and_prompt_stay_while_more_arrives(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();
	size_t sent = 0;

	sandbox_run("mkfifo pipe");

	int pipe = open("pipe", O_RDWR | O_CLOEXEC);
	OWNED(screen) *screen =
		screen_start((struct screen_options){ .path = "pipe", .load.jobs = 2 });

	builder->pipe = true;
	letters_exec(builder, 1, 7, "sh");
	add_rounds(builder, 10, 5, "ab");
	add_rounds(builder, 20, 2, "ac");
	send_rest(builder, pipe, &sent);
	wait_for_samples(screen, 8);
	assert_true(screen->app->session.profile->partial);
	press(screen, "j&foc");
	add_rounds(builder, 30, 50, "ad");
	send_rest(builder, pipe, &sent);
	wait_for_samples(screen, 12);
	assert_screen_has(screen, "filter: foc");
	close(pipe);
	app_catch_up(screen->app, true);
	assert_false(screen->app->session.profile->partial);
	assert_screen_has(screen, "filter: foc");
	screen_type(screen, "Esc");
	assert_string_equal(pane_subject(app_focus(screen->app)).function->name, "[c]");
}

/* The loader goes on with each piece while the keys read the records and models of the last. */
static void every_view_and_export_works_during_a_load(void **state G_GNUC_UNUSED)
{
	static const char *const keys[] = {
		"5jj\r\033",
		"6j",
		"2E",
		"3",
		"4jM\033",
		"1a\033",
		"1r\033",
		"i\033",
		"!\033",
		"fu",
		"Ju",
		"p\025srcline\ru",
		"P\025perf\r\025saved\r",
		"P\025script\r\025saved\r",
		"P\025pprof\r\025saved\r",
		"P\025svg\r\025saved\r",
		"P\025folded\r\025saved\r",
		"P\025quipper\r\025saved\r",
	};
	g_autoptr(GBytes) stream = churn_stream(3, 4 * G_N_ELEMENTS(keys));
	size_t size, piece;
	const char *bytes = g_bytes_get_data(stream, &size);
	OWNED(profile) *whole =
		profile_load_bytes("whole", stream, &(struct load_options){ 0 }, NULL);

	sandbox_run("mkfifo churn");

	int pipe = open("churn", O_RDWR | O_CLOEXEC);
	OWNED(screen) *screen =
		screen_start((struct screen_options){ .path = "churn", .load.jobs = 3 });

	piece = size / 2 / G_N_ELEMENTS(keys);
	for (size_t i = 0, sent = 0; i < G_N_ELEMENTS(keys); i++) {
		size_t end = size - (G_N_ELEMENTS(keys) - 1 - i) * piece;

		assert_int_equal(write(pipe, bytes + sent, end - sent), end - sent);
		sent = end;
		wait_for_samples(screen, 1);
		app_catch_up(screen->app, false);
		press(screen, keys[i]);
		assert_true(screen->app->session.profile->partial);
		assert_int_equal(unlink("saved") == 0, *keys[i] == 'P');
	}
	close(pipe);
	app_catch_up(screen->app, true);
	assert_int_equal(screen->app->session.view->total.samples, whole->recorded_rows);
}

/* As when the window of top has emptied. */
static void a_chart_forgets_the_threads_of_an_earlier_profile(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *busy = builder_new();
	OWNED(builder) *idle = builder_new();

	letters_exec(busy, 1, 7, "sh");
	letters_exec(idle, 1, 7, "sh");
	for (uint32_t tid = 7; tid < 5000; tid++)
		letters_sample(busy, tid, 7, tid, tid, "ab");
	builder_save(busy, "busy.data");

	OWNED(screen) *screen = screen_open("busy.data");

	screen_type(screen, "c");
	assert_screen_has(screen, "Flame chart of 4999");
	app_release_panes(screen->app);
	assert_true(session_open(&screen->app->session, letters_load(idle, 1), NULL, NULL));
	screen_type(screen, "s S");
	assert_screen_lacks(screen, "Flame chart of");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cursor_and_prompt_stay_while_more_arrives),
		cmocka_unit_test(every_view_and_export_works_during_a_load),
		cmocka_unit_test(a_chart_forgets_the_threads_of_an_earlier_profile),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
