#include "support/screen.h"

#include "base/parallel.h"
#include "support/test.h"

#include <stdlib.h>

struct screen *screen_start(struct screen_options given)
{
	struct screen *screen = g_new0(struct screen, 1);
	OWNED(selection) *everything = selection_new();
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GPtrArray) base_paths = g_ptr_array_new();
	struct browser_options options = { paths,
					   base_paths,
					   given.load,
					   given.selection ? given.selection : everything,
					   .view = given.view,
					   .keys = given.keys,
					   .baseline = given.baseline,
					   .source_dirs = given.source_dirs,
					   .inverted = given.inverted };

	g_ptr_array_add(paths, (char *)given.path);
	if (given.second_path)
		g_ptr_array_add(paths, (char *)given.second_path);
	if (given.base_path)
		g_ptr_array_add(base_paths, (char *)given.base_path);
	options.load.jobs = MAX(given.load.jobs, 1);
	config_init(&screen->config);
	screen->app = app_new(&options, &screen->config, -1, NULL);
	screen->width = 80;
	screen->height = 24;
	assert_non_null(screen->app);
	parallel_cancel_on(&screen->app->progress.cancelled);
	return screen;
}

struct screen *screen_open(const char *path)
{
	struct screen *screen = screen_start((struct screen_options){ .path = path });

	app_catch_up(screen->app, true);
	assert_null(screen->app->failure);
	return screen;
}

void screen_free(struct screen *screen)
{
	parallel_cancel_on(NULL);
	app_free(screen->app);
	g_free(screen);
}

static bool parse_mouse(const char *word, struct input *input)
{
	static const char *const prefixes[] = { "press:", "drag:", "release:", "up:", "down:" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(word, prefixes[i])) {
			char *comma;

			input->key = INPUT_PRESS + (gunichar)i;
			input->x = (int)strtol(word + strlen(prefixes[i]), &comma, 10);
			input->y = (int)strtol(comma + 1, NULL, 10);
			return true;
		}
	}
	return false;
}

static void press(struct screen *screen, struct input input)
{
	app_clear_requests(screen->app);
	canvas_free(screen_paint(screen));
	app_input(screen->app, input);
}

void screen_type(struct screen *screen, const char *words)
{
	g_auto(GStrv) list = NULL;

	assert_true(g_shell_parse_argv(words, NULL, &list, NULL));
	for (char **word = list; *word; word++) {
		struct input input = { .key = key_parse(*word) };

		if (input.key || parse_mouse(*word, &input))
			press(screen, input);
		for (const char *at = *word; !input.key && *at; at = g_utf8_next_char(at))
			press(screen, (struct input){ .key = g_utf8_get_char(at) });
	}
	if (screen->app->session.view)
		app_catch_up(screen->app, true);
}

struct canvas *screen_paint(struct screen *screen)
{
	struct canvas *canvas = canvas_new(screen->width, screen->height, screen->flags);

	app_draw(screen->app, canvas, INT64_MAX);
	return canvas;
}

char *screen_text(struct screen *screen)
{
	OWNED(canvas) *canvas = screen_paint(screen);
	GString *text = g_string_new(NULL);

	for (int y = 0; y < canvas->height; y++) {
		canvas_append_line(canvas, y, text);
		g_string_append_c(text, '\n');
	}
	return g_string_free(text, false);
}

static void check_screen(struct screen *screen, const char *wanted, bool present)
{
	g_autofree char *text = screen_text(screen);

	if ((strstr(text, wanted) != NULL) == present)
		return;
	g_printerr("%s", text);
	fail_msg("the screen %s '%s'", present ? "lacks" : "has", wanted);
}

void assert_screen_has(struct screen *screen, const char *text)
{
	check_screen(screen, text, true);
}

void assert_screen_lacks(struct screen *screen, const char *text)
{
	check_screen(screen, text, false);
}
