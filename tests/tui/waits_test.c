/* The browser on recordings of waits. */
#include "support/scheduling.h"
#include "support/screen.h"
#include "support/sleeping.h"

#include <glib/gstdio.h>

static struct screen *open_built(struct builder *built)
{
	OWNED(builder) *builder = built;
	g_autofree char *path = NULL;

	g_close(g_file_open_tmp("chain-XXXXXX", &path, NULL), NULL);
	builder_save(builder, path);

	struct screen *screen = screen_open(path);

	g_unlink(path);
	screen->width = 120;
	return screen;
}

static void enter_follows_the_waker(void **state G_GNUC_UNUSED)
{
	OWNED(screen) *screen = open_built(scheduling_chain());

	assert_screen_has(screen, "off-cpu");
	assert_screen_has(screen, "hide-kernel");
	assert_screen_has(screen, "93.8% back  750 ns");
	screen_type(screen, "l Enter");
	assert_screen_has(screen, "comm back");
	assert_screen_has(screen, "66.7% [interrupt]");
	assert_screen_has(screen, "33.3% queued: hog-1");
	screen_type(screen, "l Enter");
	assert_screen_has(screen, "the chain ends here");
	screen_type(screen, "j Enter");
	assert_screen_has(screen, "What hog-1 did");
}

static void lengths_select_and_lead_to_their_moment(void **state G_GNUC_UNUSED)
{
	OWNED(screen) *screen = open_built(scheduling_chain());

	screen_type(screen, "4 L");
	assert_screen_has(screen, "longest 800 ns");
	screen_type(screen, "Enter");
	assert_screen_has(screen, "longer 500ns");
	screen_type(screen, "u L Tab Enter");
	assert_int_equal(screen->app->session.view->range.from_ns, 200);
	assert_int_equal(screen->app->session.view->range.to_ns, 1000);
}

static void events_and_lanes_can_be_chosen(void **state G_GNUC_UNUSED)
{
	OWNED(screen) *screen = open_built(scheduling_chain());

	screen_type(screen, "@ runn Enter");
	assert_screen_has(screen, "CPU held by");
	screen_type(screen, "'#' '#'");
	assert_screen_has(screen, "CPU 0");
	screen_type(screen, "W");
	assert_screen_lacks(screen, "hide-kernel");
	screen_type(screen, "W '~'");
	assert_screen_has(screen, "those of 800ns or more");
	screen_type(screen, "u 5 G");
	assert_screen_has(screen, "front  waits 800 ns");
}

static void a_command_that_mostly_waited_opens_on_wall_time(void **state G_GNUC_UNUSED)
{
	OWNED(screen) *screen = open_built(sleeping_make(false));

	assert_screen_has(screen, "wall");
	assert_screen_has(screen, "own-code");
	assert_screen_has(screen, "~640 ms waiting");
	screen_type(screen, "@ cpu-clock Enter");
	assert_screen_has(screen, "no filters");
}

static void a_busy_command_opens_on_its_cpu_time(void **state G_GNUC_UNUSED)
{
	struct builder *builder = sleeping_make(false);

	letters_sample(builder, at_ms(900), 10, 10, 600 * MS, "b");

	OWNED(screen) *screen = open_built(builder);

	assert_screen_has(screen, "cpu-clock");
	assert_screen_has(screen, "no filters");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(enter_follows_the_waker),
		cmocka_unit_test(lengths_select_and_lead_to_their_moment),
		cmocka_unit_test(events_and_lanes_can_be_chosen),
		cmocka_unit_test(a_command_that_mostly_waited_opens_on_wall_time),
		cmocka_unit_test(a_busy_command_opens_on_its_cpu_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
