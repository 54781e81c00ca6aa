/*
 * Work that is stopped half way. The suite is linked so that every look at the cancel flag comes
 * through here, and Esc is "pressed" at each of them in turn.
 */
#include "base/parallel.h"
#include "support/sandbox.h"
#include "support/screen.h"
#include "support/shop.h"
#include "support/subject.h"
#include "support/test.h"

#include <stdio.h>

static struct screen *stopped_screen;
static atomic_int looks_left;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
bool __real_parallel_cancelled(void);
bool __wrap_parallel_cancelled(void);

bool __wrap_parallel_cancelled(void)
{
	if (stopped_screen && looks_left-- == 0)
		stopped_screen->app->progress.cancelled = true;
	return __real_parallel_cancelled();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

struct query_case {
	const char *path, *base_path;
	const char *before, *key, *after;
};

static struct screen *open_case(const struct query_case *query)
{
	struct screen *screen = screen_start(
		(struct screen_options){ .path = query->path, .base_path = query->base_path });

	screen->width = 120;
	app_catch_up(screen->app, true);
	if (query->before)
		screen_type(screen, query->before);
	canvas_free(screen_paint(screen));
	return screen;
}

static unsigned place_of(const struct app *app)
{
	return app->session.position + 16 * app->pages->len + 256 * (unsigned)app->tab +
	       4096 * (unsigned)(2 * (app->prompt != NULL) + app->inverted);
}

/* With the file that it saved, if any. */
static char *final_text(struct screen *screen, const struct query_case *query)
{
	screen_type(screen, "^L");
	if (query->after)
		screen_type(screen, query->after);

	g_autofree char *text = screen_text(screen);

	return g_strconcat(text, sandbox_run("[ ! -e saved ] || { cat saved; rm saved; }"), NULL);
}

/* Returns whether the key came as far as that look. */
static bool stop_at(const struct query_case *query, int look, const char *expected)
{
	OWNED(screen) *screen = open_case(query);
	unsigned place = place_of(screen->app);

	looks_left = look;
	stopped_screen = screen;
	screen_type(screen, query->key);
	canvas_free(screen_paint(screen));
	stopped_screen = NULL;

	/* A change that was stopped leaves everything as it was. */
	if (place_of(screen->app) == place && !g_file_test("saved", G_FILE_TEST_EXISTS))
		screen_type(screen, query->key);

	g_autofree char *text = final_text(screen, query);

	if (strcmp(text, expected) != 0) {
		(void)fprintf(stderr, "Expected:\n%sStopped at look %d of %s:\n%s", expected, look,
			      query->key, text);
		fail();
	}
	return looks_left < 0;
}

static void check_cases(const struct query_case *cases, size_t count)
{
	for (const struct query_case *query = cases; query < cases + count; query++) {
		struct screen *screen = open_case(query);

		screen_type(screen, query->key);

		g_autofree char *expected = final_text(screen, query);
		int look = 0;

		screen_free(screen);
		while (stop_at(query, look, expected))
			look += 1 + look / 16;
		assert_true(look > 0);
	}
}

static void filters_tables_and_trees(void **state G_GNUC_UNUSED)
{
	static const struct query_case cases[] = {
		{ "shop.data", .key = "f" },
		{ "shop.data", .key = "z" },
		{ "shop.data", .key = "t" },
		{ "shop.data", .key = "r" },
		{ "shop.data", .key = "M" },
		{ "shop.data", .key = "R", .after = "2" },
		{ "shop.data", .key = "I", .after = "3" },
		{ "shop.data", .before = "& 'where cpu=1'", .key = "Enter" },
		{ "shop.data", .before = "& 'time 10%,60%'", .key = "Enter" },
		{ "shop.data", .before = "p ^U tid,sym", .key = "Enter" },
		{ "shop.data", .before = "5 I", .key = "2" },
		{ "shop.data", .before = "5 I", .key = "3" },
		{ "shop.data", .before = "5 I", .key = "4" },
		{ "shop.data", .before = "5 I", .key = "1" },
		{ "shop.data", .key = "P ^U folded Enter ^U saved Enter" },
		{ "shop.data", .before = "5 I", .key = "P ^U svg Enter ^U saved Enter" },
	};

	check_cases(cases, G_N_ELEMENTS(cases));
}

static void comparisons_and_waits(void **state G_GNUC_UNUSED)
{
	static const struct query_case cases[] = {
		{ "shop.data", "rebuilt.data", .key = "z" },
		{ "shop.data", "rebuilt.data", .key = "2" },
		{ "shop.data", .before = "t", .key = "=" },
		{ "waits.data", .key = "W" },
		{ "waits.data", .before = "p ^U cpu Enter", .key = "W" },
		{ "waits.data", .before = "W", .key = "L" },
		{ "waits.data", .before = "& 'event elapsed'", .key = "Enter" },
		{ "waits.data", .before = "& \"meanwhile 'longer 1ms'\"", .key = "Enter" },
	};

	check_cases(cases, G_N_ELEMENTS(cases));
}

static void source_lines(void **state G_GNUC_UNUSED)
{
	static const struct query_case cases[] = {
		{ "lines.data", .key = "a" },
		{ "lines.data", .key = "J" },
		{ "lines.data", .before = "p ^U srcline", .key = "Enter" },
	};

	sandbox_write("lines.c",
		      "volatile int n;\n"
		      "int main(void)\n{\n\tfor (int i = 0; i < 99; i++)\n\t\tn += i;\n}\n");
	sandbox_run("cc -O1 -g -fPIE -pie -Wl,--build-id lines.c -o lines");

	OWNED(subject) *subject = subject_of("lines");

	for (uint64_t at = 0; at < 24; at++)
		builder_sample(subject->builder, 100 + at, SUBJECT_PID, SUBJECT_PID, 1,
			       WORDS(PERF_CONTEXT_USER,
				     SUBJECT_BASE + sandbox_symbol("lines", "main") + at));
	builder_save(subject->builder, "lines.data");
	check_cases(cases, G_N_ELEMENTS(cases));
}

static void a_stopped_page_closes_without_another_try(void **state G_GNUC_UNUSED)
{
	OWNED(screen) *screen = open_case(&(struct query_case){ .path = "lines.data" });
	guint page_count = screen->app->pages->len;

	screen_type(screen, "a");
	app_release_panes(screen->app);
	screen->app->progress.cancelled = true;

	g_autofree char *stopped = screen_text(screen);

	assert_non_null(strstr(stopped, "Stopped."));
	looks_left = 0;
	stopped_screen = screen;
	screen_type(screen, "q");
	stopped_screen = NULL;
	assert_int_equal(screen->app->pages->len, page_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(filters_tables_and_trees),
		cmocka_unit_test(comparisons_and_waits),
		cmocka_unit_test(source_lines),
		cmocka_unit_test(a_stopped_page_closes_without_another_try),
	};

	return cmocka_run_group_tests(tests, shop_enter, sandbox_leave);
}
