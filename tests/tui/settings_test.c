/* Keys, colours and the configuration file, and the manual's account of them. */
#include "support/sandbox.h"
#include "support/test.h"
#include "tui/config.h"

static char *manual;

static enum action action_of(const struct config *config, enum key_group group, const char *key)
{
	size_t place;

	return keymap_find(&config->keymap, group, key_parse(key), &place);
}

static void every_default_key_reaches_its_action(void **state G_GNUC_UNUSED)
{
	struct config config;

	config_init(&config);
	for (int action = 0; action < ACTION_COUNT; action++) {
		const struct action_info *info = action_info(action);
		g_auto(GStrv) keys = g_strsplit(info->keys, " ", -1);

		assert_non_null(keys[0]);
		for (char **key = keys; *key; key++) {
			assert_int_equal(action_of(&config, info->group, *key), action);
			assert_string_equal(key_name(key_parse(*key)).text, *key);
		}
	}
}

/* The manual's tables of keys must be exactly this, which a failure prints. */
static void the_manual_has_the_real_keys(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) tables = g_string_new("## Keys\n");

	for (int group = 0; group < GROUP_COUNT; group++) {
		g_string_append_printf(tables,
				       "\n### %s\n\n| Keys | Action | Name |\n|---|---|---|\n",
				       key_group_title(group));
		for (int action = 0; action < ACTION_COUNT; action++) {
			const struct action_info *info = action_info(action);
			g_autoptr(GString) keys = g_string_new(info->keys);

			g_string_replace(keys, " ", "` `", 0);
			if ((int)info->group == group)
				g_string_append_printf(tables, "| `%s` | %s | %s |\n", keys->str,
						       info->help, info->name);
		}
	}
	g_string_append(tables, "\n## ");
	if (!strstr(manual, tables->str)) {
		g_printerr("%s\n", tables->str);
		fail_msg("doc/browser.md lacks the tables above");
	}
}

static void the_manual_names_every_style(void **state G_GNUC_UNUSED)
{
	for (int style = 0; style < STYLE_COUNT; style++) {
		g_autofree char *word = g_strdup_printf("`%s`", style_name(style));

		assert_non_null(strstr(manual, word));
	}
}

static void a_file_rebinds_keys_and_recolours(void **state G_GNUC_UNUSED)
{
	struct config config;

	config_init(&config);
	assert_true(config_read(&config, "absent", NULL));
	sandbox_write("config",
		      "\uFEFF# mine\r\n[keys]\r\ndown = k ^N F5\r\ncompare = =\r\nquit =\r\n\r\n"
		      "[colors]\r\nhot = underline red on 17\r\n");
	assert_true(config_read(&config, "config", NULL));
	assert_int_equal(action_of(&config, GROUP_MOVING, "k"), ACTION_DOWN);
	assert_int_equal(action_of(&config, GROUP_RECORDS, "F5"), ACTION_DOWN);
	assert_int_equal(action_of(&config, GROUP_MOVING, "Up"), ACTION_UP);
	assert_int_equal(action_of(&config, GROUP_MOVING, "="), ACTION_COMPARE);
	assert_int_equal(action_of(&config, GROUP_MOVING, "j"), ACTION_COUNT);
	assert_int_equal(action_of(&config, GROUP_MOVING, "Q"), ACTION_COUNT);

	struct look look = theme_look(&config.theme, STYLE_HOT, 0, 256);

	assert_int_equal(look.foreground, 1);
	assert_int_equal(look.background, 17);
	assert_int_equal(look.attributes, LOOK_UNDERLINE);
}

static void a_mistake_is_reported_with_its_line(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "down = j", "config:1: expected [keys]" },
		{ "[keys]\n\ndwon = j", "config:3: there is no action called 'dwon'" },
		{ "[keys]\ndown = Hyper", "config:2: there is no key called 'Hyper'" },
		{ "[keys]\ndown = a b c d e f g h i j", "config:2: more than 9 keys" },
		{ "[colors]\nhot = 256", "config:2: '256' is no colour" },
		{ "[colors]\ntepid = red", "config:2: there is no style called 'tepid'" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		struct config config;

		config_init(&config);
		sandbox_write("config", cases[i][0]);
		assert_false(config_read(&config, "config", &error));
		assert_true(g_str_has_prefix(error->message, cases[i][1]));
	}
}

static void fewer_colours_keep_text_apart_from_its_ground(void **state G_GNUC_UNUSED)
{
	struct theme theme;

	theme_init(&theme);
	for (int style = 0; style < STYLE_COUNT; style++) {
		struct look look = theme_look(&theme, style, 2, 8);

		assert_true(look.foreground < 8 && look.background < 8);
		assert_true(look.background == DEFAULT_COLOR || look.foreground != look.background);
		assert_int_equal(theme_look(&theme, style, 0, 0).foreground, DEFAULT_COLOR);
	}
	assert_int_equal(theme_look(&theme, STYLE_CURSOR, 0, 0).attributes, LOOK_REVERSE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_default_key_reaches_its_action),
		cmocka_unit_test(the_manual_has_the_real_keys),
		cmocka_unit_test(the_manual_names_every_style),
		cmocka_unit_test(a_file_rebinds_keys_and_recolours),
		cmocka_unit_test(a_mistake_is_reported_with_its_line),
		cmocka_unit_test(fewer_colours_keep_text_apart_from_its_ground),
	};

	return !g_file_get_contents("doc/browser.md", &manual, NULL, NULL) ||
	       cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
