#include "tui/keymap.h"

#include "tui/terminal/input.h"

#include <string.h>

/* clang-format off */
static const struct action_info actions[ACTION_COUNT] = {
	[ACTION_DOWN] = { GROUP_MOVING, "down", "j Down", "Move down" },
	[ACTION_UP] = { GROUP_MOVING, "up", "k Up", "Move up" },
	[ACTION_FIRST] = { GROUP_MOVING, "first", "g Home", "Go to the start" },
	[ACTION_LAST] = { GROUP_MOVING, "last", "G End", "Go to the end" },
	[ACTION_PAGE_DOWN] = { GROUP_MOVING, "page-down", "Space PgDn", "Next page" },
	[ACTION_PAGE_UP] = { GROUP_MOVING, "page-up", "b PgUp", "Previous page" },
	[ACTION_HALF_DOWN] = { GROUP_MOVING, "half-down", "^D", "Half a page down" },
	[ACTION_HALF_UP] = { GROUP_MOVING, "half-up", "^U", "Half a page up" },
	[ACTION_LEFT] = { GROUP_MOVING, "left", "h Left", "Collapse, or move left" },
	[ACTION_RIGHT] = { GROUP_MOVING, "right", "l Right", "Expand, or move right" },
	[ACTION_FIND] = { GROUP_MOVING, "find", "/", "Find by regex as you type" },
	[ACTION_FIND_NEXT] = { GROUP_MOVING, "find-next", "n", "Next match" },
	[ACTION_FIND_PREVIOUS] = { GROUP_MOVING, "find-previous", "N", "Previous match" },

	[ACTION_DRILL] = { GROUP_TABS, "drill", "Enter", "Open the row" },
	[ACTION_BACK] = { GROUP_TABS, "back", "Esc Backspace", "Step back" },
	[ACTION_TAB] = { GROUP_TABS, "view", "1 2 3 4 5 6", "Go to that view" },
	[ACTION_NEXT_PANE] = { GROUP_TABS, "next-pane", "Tab", "Next pane" },
	[ACTION_PREVIOUS_PANE] = { GROUP_TABS, "previous-pane", "BackTab", "Previous pane" },
	[ACTION_MAXIMIZE] = { GROUP_TABS, "maximize", "O", "Maximise or restore the pane" },
	[ACTION_HELP] = { GROUP_TABS, "help", "? F1", "Show the keys" },
	[ACTION_REDRAW] = { GROUP_TABS, "redraw", "^L", "Redraw the screen" },
	[ACTION_SUSPEND] = { GROUP_TABS, "suspend", "^Z", "Suspend" },
	[ACTION_PAUSE] = { GROUP_TABS, "pause", ".", "Pause or resume a live screen; recording continues" },
	[ACTION_OUTPUT] = { GROUP_TABS, "output", "V", "Show what the command of top has printed" },
	[ACTION_END_INPUT] = { GROUP_TABS, "end-input", "X", "End a live recording" },
	[ACTION_CLOSE] = { GROUP_TABS, "close", "q", "Close the view, or quit" },
	[ACTION_QUIT] = { GROUP_TABS, "quit", "Q ^C", "Quit" },

	[ACTION_EXPAND_LEVEL] = { GROUP_TREES, "expand-level", "+", "Expand one more level" },
	[ACTION_EXPAND_SUBTREE] = { GROUP_TREES, "expand-subtree", "e", "Expand the subtree" },
	[ACTION_EXPAND_ALL] = { GROUP_TREES, "expand-all", "E", "Expand everything" },
	[ACTION_COLLAPSE_ALL] = { GROUP_TREES, "collapse-all", "C", "Collapse everything" },
	[ACTION_HOTTEST] = { GROUP_TREES, "hottest", "H", "Hottest path, line or moment" },
	[ACTION_INVERT] = { GROUP_TREES, "invert", "T", "Invert tree and flame graph" },
	[ACTION_CHAINS] = { GROUP_TREES, "chains", "^", "Show or skip non-branching calls" },
	[ACTION_CHART] = { GROUP_TREES, "chart", "c", "Flame chart, or flame graph" },

	[ACTION_FILTER] = { GROUP_FILTERS, "filter", "&", "Type a filter" },
	[ACTION_FILTER_LIST] = { GROUP_FILTERS, "filter-list", "*", "Edit the filters" },
	[ACTION_THREAD] = { GROUP_FILTERS, "thread", "t", "Filter by its thread, or undo" },
	[ACTION_OBJECT] = { GROUP_FILTERS, "object", "d", "Filter by its object, or undo" },
	[ACTION_KERNEL] = { GROUP_FILTERS, "kernel", "K", "Filter by the kernel, or undo" },
	[ACTION_FOCUS] = { GROUP_FILTERS, "focus", "f", "Keep stacks with the function" },
	[ACTION_IGNORE] = { GROUP_FILTERS, "ignore", "x", "Drop stacks with the function" },
	[ACTION_HIDE] = { GROUP_FILTERS, "hide", "z", "Hide the function, keep its cost" },
	[ACTION_HIDE_KERNEL] = { GROUP_FILTERS, "hide-kernel", "U", "Hide or show kernel frames" },
	[ACTION_OWN_CODE] = { GROUP_FILTERS, "own-code", "J", "Show only your own code, or all" },
	[ACTION_HIDE_IDLE] = { GROUP_FILTERS, "hide-idle", "%", "Hide idle CPUs, or show them" },
	[ACTION_FOLD_RECURSION] = { GROUP_FILTERS, "fold-recursion", "R", "Fold recursion, or unfold it" },
	[ACTION_INLINES] = { GROUP_FILTERS, "inlines", "I", "Inlined frames off or on" },
	[ACTION_PREVIOUS_EVENT] = { GROUP_FILTERS, "previous-event", "{", "Previous event" },
	[ACTION_NEXT_EVENT] = { GROUP_FILTERS, "next-event", "}", "Next event" },
	[ACTION_CHOOSE_EVENT] = { GROUP_FILTERS, "choose-event", "@", "Choose the event from a list" },
	[ACTION_WAITS] = { GROUP_FILTERS, "waits", "W", "Show the waits, or go back" },
	[ACTION_UNDO] = { GROUP_FILTERS, "undo", "u", "Undo a change of the selection" },
	[ACTION_REDO] = { GROUP_FILTERS, "redo", "^R", "Redo it" },

	[ACTION_RANGE] = { GROUP_TIME, "range", "v", "Start a time range" },
	[ACTION_EARLIER] = { GROUP_TIME, "earlier", "[", "Move the range earlier" },
	[ACTION_LATER] = { GROUP_TIME, "later", "]", "Move the range later" },
	[ACTION_NARROW] = { GROUP_TIME, "narrow", "(", "Narrow the range" },
	[ACTION_WIDEN] = { GROUP_TIME, "widen", ")", "Widen the range" },
	[ACTION_BASELINE] = { GROUP_TIME, "baseline", "B", "Make this the baseline" },
	[ACTION_COMPARE] = { GROUP_TIME, "compare", "=", "Compare with baseline, or stop" },
	[ACTION_SLOWEST] = { GROUP_TIME, "slowest", "~", "Compare the slowest and the rest" },
	[ACTION_LENGTHS] = { GROUP_TIME, "lengths", "L", "Histogram of wait/span lengths" },
	[ACTION_LANES] = { GROUP_TIME, "lanes", "#", "Change what the lanes show" },
	[ACTION_MEASURE] = { GROUP_TIME, "measure", "m", "Compare by cost, rate or share" },

	[ACTION_SORT] = { GROUP_TABLES, "sort", "s", "Sort by the next column" },
	[ACTION_REVERSE] = { GROUP_TABLES, "reverse", "S", "Reverse the order" },
	[ACTION_GROUP] = { GROUP_TABLES, "group", "p", "Group by other keys" },
	[ACTION_SHARES] = { GROUP_TABLES, "shares", "F", "Percent of file or selection" },
	[ACTION_NAMES] = { GROUP_TABLES, "names", "w", "Full or short names" },

	[ACTION_ANNOTATE] = { GROUP_DETAILS, "annotate", "a", "Annotate the function" },
	[ACTION_EDIT] = { GROUP_DETAILS, "edit", "o", "Open the source line in $EDITOR" },
	[ACTION_RECORDS] = { GROUP_DETAILS, "records", "r", "Show the records of the row" },
	[ACTION_MAPS] = { GROUP_DETAILS, "maps", "M", "Memory maps of its process" },
	[ACTION_INFO] = { GROUP_DETAILS, "info", "i", "The file's header" },
	[ACTION_WARNINGS] = { GROUP_DETAILS, "doubts", "!", "Warnings about the data" },
	[ACTION_COPY_ROW] = { GROUP_DETAILS, "copy-row", "y", "Copy the row" },
	[ACTION_COPY_COMMAND] = { GROUP_DETAILS, "copy-command", "Y", "Copy this screen's command" },
	[ACTION_WRITE] = { GROUP_DETAILS, "write", "P", "Save the view, or export" },

	[ACTION_RECORD_TYPES] = { GROUP_RECORDS, "record-types", "p", "Show only some types" },
	[ACTION_RECORD_ORDER] = { GROUP_RECORDS, "record-order", "s", "File or time order" },
	[ACTION_GO_TO] = { GROUP_RECORDS, "go-to", ":", "Go to a time or an offset" },

	[ACTION_ADD_DIRECTORY] = { GROUP_OBJECTS, "add-directory", "A", "Look for symbols in a directory" },
	[ACTION_DEBUGINFOD] = { GROUP_OBJECTS, "debuginfod", "D", "Download with debuginfod" },

	[ACTION_LAYOUT] = { GROUP_ANNOTATION, "layout", "s", "Source, instructions or both" },
	[ACTION_HOTTER] = { GROUP_ANNOTATION, "hotter", "L", "Previous hot line" },

	[ACTION_NEXT_THREAD] = { GROUP_CHART, "next-thread", "s", "Next thread" },
	[ACTION_PREVIOUS_THREAD] = { GROUP_CHART, "previous-thread", "S", "Previous thread" },

	[ACTION_SWITCH_FILTER] = { GROUP_FILTER_LIST, "switch-filter", "Space", "Switch the filter off or on" },
	[ACTION_REMOVE_FILTER] = { GROUP_FILTER_LIST, "remove-filter", "d Delete", "Remove the filter" },
};
/* clang-format on */

static const char *const group_titles[GROUP_COUNT] = {
	[GROUP_MOVING] = "Moving",
	[GROUP_TABS] = "Views",
	[GROUP_TREES] = "Trees",
	[GROUP_FILTERS] = "Filters",
	[GROUP_TIME] = "Time and comparison",
	[GROUP_TABLES] = "Tables",
	[GROUP_DETAILS] = "Details and output",
	[GROUP_RECORDS] = "In Records",
	[GROUP_OBJECTS] = "In Objects",
	[GROUP_ANNOTATION] = "In an annotation",
	[GROUP_CHART] = "In the flame chart",
	[GROUP_FILTER_LIST] = "In the list of filters",
};

static const struct {
	gunichar key;
	const char *name;
} named_keys[] = {
	{ ' ', "Space" },
	{ INPUT_TAB, "Tab" },
	{ INPUT_ENTER, "Enter" },
	{ INPUT_ESCAPE, "Esc" },
	{ INPUT_BACKSPACE, "Backspace" },
	{ INPUT_UP, "Up" },
	{ INPUT_DOWN, "Down" },
	{ INPUT_LEFT, "Left" },
	{ INPUT_RIGHT, "Right" },
	{ INPUT_HOME, "Home" },
	{ INPUT_END, "End" },
	{ INPUT_PAGE_UP, "PgUp" },
	{ INPUT_PAGE_DOWN, "PgDn" },
	{ INPUT_BACK_TAB, "BackTab" },
	{ INPUT_DELETE, "Delete" },
};

const struct action_info *action_info(enum action action)
{
	return &actions[action];
}

const char *key_group_title(enum key_group group)
{
	return group_titles[group];
}

struct short_text key_name(gunichar key)
{
	struct short_text name = { "" };

	if (key >= INPUT_F1)
		g_snprintf(name.text, sizeof name.text, "F%u", key - INPUT_F1 + 1);
	else if (key < ' ')
		g_snprintf(name.text, sizeof name.text, "^%c", (char)key + '@');
	else
		g_unichar_to_utf8(key, name.text);
	for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++)
		if (named_keys[i].key == key)
			g_strlcpy(name.text, named_keys[i].name, sizeof name.text);
	return name;
}

gunichar key_parse(const char *name)
{
	guint64 number;

	if (g_utf8_validate(name, -1, NULL) && g_utf8_strlen(name, -1) == 1)
		return g_utf8_get_char(name);
	if (name[0] == '^' && g_ascii_isalpha(name[1]) && !name[2])
		return INPUT_CONTROL(name[1]);
	if (name[0] == 'F' && g_ascii_string_to_unsigned(name + 1, 10, 1, 12, &number, NULL))
		return INPUT_F1 + (gunichar)number - 1;
	for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++)
		if (g_ascii_strcasecmp(named_keys[i].name, name) == 0)
			return named_keys[i].key;
	return INPUT_NONE;
}

static bool parse_keys(const char *text, gunichar *keys, GError **error)
{
	g_auto(GStrv) names = g_strsplit_set(text, " \t", -1);
	size_t count = 0;

	for (char **name = names; *name; name++) {
		if (!**name)
			continue;
		if (count == MAX_ACTION_KEYS)
			return error_set(error, ERROR_USAGE, "more than %d keys", MAX_ACTION_KEYS);
		keys[count] = key_parse(*name);
		if (!keys[count++])
			return error_set(error, ERROR_USAGE, "there is no key called '%s'", *name);
	}
	return true;
}

void keymap_init(struct keymap *keymap)
{
	*keymap = (struct keymap){ 0 };
	for (size_t action = 0; action < ACTION_COUNT; action++)
		parse_keys(actions[action].keys, keymap->keys[action], NULL);
}

/* Actions of one scope cannot share a key. */
static enum key_group scope_of(enum key_group group)
{
	return group < GROUP_FIRST_LOCAL ? GROUP_MOVING : group;
}

static enum action find_in_scope(const struct keymap *keymap, enum key_group group, gunichar key,
				 size_t *place)
{
	for (size_t action = 0; action < ACTION_COUNT; action++) {
		if (scope_of(actions[action].group) != scope_of(group))
			continue;
		for (*place = 0; keymap->keys[action][*place]; ++*place)
			if (keymap->keys[action][*place] == key)
				return (enum action)action;
	}
	return ACTION_COUNT;
}

enum action keymap_find(const struct keymap *keymap, enum key_group group, gunichar key,
			size_t *place)
{
	enum action action = find_in_scope(keymap, group, key, place);

	return action != ACTION_COUNT ? action : find_in_scope(keymap, GROUP_MOVING, key, place);
}

static void unbind(struct keymap *keymap, enum key_group group, gunichar key)
{
	size_t place;
	enum action owner = find_in_scope(keymap, group, key, &place);

	for (; owner != ACTION_COUNT && place < MAX_ACTION_KEYS; place++)
		keymap->keys[owner][place] = keymap->keys[owner][place + 1];
}

bool keymap_bind(struct keymap *keymap, const char *action, const char *keys, GError **error)
{
	gunichar parsed[MAX_ACTION_KEYS + 1] = { 0 };
	size_t found = 0;

	while (found < ACTION_COUNT && strcmp(actions[found].name, action) != 0)
		found++;
	if (found == ACTION_COUNT)
		return error_set(error, ERROR_USAGE, "there is no action called '%s'", action);
	if (!parse_keys(keys, parsed, error))
		return false;
	for (size_t i = 0; parsed[i]; i++)
		unbind(keymap, actions[found].group, parsed[i]);
	memcpy(keymap->keys[found], parsed, sizeof parsed);
	return true;
}
