/*
 * Golden screens. Each file in screens/ is a transcript: lines that start with "$ " are commands,
 * and the rest is what they showed. `make screens` rewrites the files, for review in a diff.
 *
 *	$ open FILE WIDTH HEIGHT [ascii] [BASE]
 *	$ keys WORDS
 *	$ styles LINE
 */
#include "support/sandbox.h"
#include "support/screen.h"
#include "support/shop.h"
#include "support/sleeping.h"
#include "support/test.h"

#include <stdlib.h>

/* Real recordings are opened with "no-inline", since the host's libc may add inlined frames. */
static struct screen *open_screen(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	bool ascii = g_strcmp0(words[3], "ascii") == 0;
	OWNED(selection) *selection = selection_new();

	selection->no_inline = g_strcmp0(words[3], "no-inline") == 0;

	struct screen *screen = screen_start(
		(struct screen_options){ .path = words[0],
					 .selection = selection,
					 .base_path = words[3 + (ascii || selection->no_inline)] });

	screen->width = (int)strtol(words[1], NULL, 10);
	screen->height = (int)strtol(words[2], NULL, 10);
	screen->flags = ascii ? CANVAS_ASCII | CANVAS_NO_COLOR : 0;
	app_catch_up(screen->app, true);
	return screen;
}

/* Each run of cells that have one style, with its first column. */
static void append_styles(struct screen *screen, int y, GString *out)
{
	OWNED(canvas) *canvas = screen_paint(screen);

	for (int x = 0; x < canvas->width; x++) {
		uint8_t style = canvas_cell(canvas, x, y)->style;

		if (x == 0 || style != canvas_cell(canvas, x - 1, y)->style)
			g_string_append_printf(out, "%s%d:%s", x ? " " : "", x, style_name(style));
	}
	g_string_append_c(out, '\n');
}

static void run_command(struct screen **screen, const char *command, GString *out)
{
	const char *argument = strchr(command, ' ') + 1;

	if (g_str_has_prefix(command, "styles ")) {
		append_styles(*screen, (int)strtol(argument, NULL, 10), out);
		return;
	}
	if (g_str_has_prefix(command, "open ")) {
		g_clear_pointer(screen, screen_free);
		*screen = open_screen(argument);
		return;
	}
	screen_type(*screen, argument);

	g_autofree char *text = screen_text(*screen);

	g_string_append(out, text);
}

static void fail_with_difference(const char *path, const char *actual)
{
	sandbox_write("actual.txt", actual);
	/* cmocka cuts a long message short. */
	g_printerr("%s\n", sandbox_run("diff -u '%s' actual.txt || true", path));
	fail_msg("the screens differ; `make screens` accepts the new ones");
}

static void transcript_is_reproduced(void **state)
{
	const char *path = *state;
	g_autofree char *expected = NULL;
	g_autoptr(GString) actual = g_string_new(NULL);
	OWNED(screen) *screen = NULL;

	assert_true(g_file_get_contents(path, &expected, NULL, NULL));

	g_auto(GStrv) lines = g_strsplit(expected, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (g_str_has_prefix(*line, "$ ")) {
			g_string_append_printf(actual, "%s\n", *line);
			run_command(&screen, *line + 2, actual);
		}
	}
	if (g_getenv("REWRITE_SCREENS"))
		assert_true(g_file_set_contents(path, actual->str, -1, NULL));
	else if (strcmp(actual->str, expected) != 0)
		fail_with_difference(path, actual->str);
}

/* Links the real recordings into the sandbox, beside the invented ones. */
static int enter(void **state)
{
	g_autofree char *root = g_get_current_dir();
	int failure = shop_enter(state);
	OWNED(builder) *make = sleeping_make(false);

	builder_save(make, "make.data");
	sandbox_run("ln -s '%s'/testdata/optimised/*.data .", root);
	return failure;
}

int main(void)
{
	static const char *const names[] = {
		"functions", "tree",    "flame", "threads", "timeline",
		"compare",   "records", "notes", "events",  "sizes",
		"cxx",       "rust",    "chart", "filters", "processes"
	};
	struct CMUnitTest tests[G_N_ELEMENTS(names)];
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *root = g_get_current_dir();

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_ptr_array_add(paths,
				g_strdup_printf("%s/tests/tui/screens/%s.txt", root, names[i]));
		tests[i] = (struct CMUnitTest){ .name = names[i],
						.test_func = transcript_is_reproduced,
						.initial_state = paths->pdata[i] };
	}
	return cmocka_run_group_tests(tests, enter, sandbox_leave);
}
