#include "base/shorten.h"

#include "base/qualified_name.h"
#include "base/stable_name.h"
#include "base/text.h"

enum {
	DEEPEST_SHOWN = 3,
	DEEPEST_TRACKED = 64,
	NARROW_CELLS = 12,
};

/* How much to keep of what lies in brackets. */
struct detail {
	int levels; /* of nested template arguments */
	bool qualifiers;
};

/* Not Rust's <Type as Trait> or <impl Trait for Type>, whose contents are the name itself. */
static bool opens_arguments(const char *name, const char *at)
{
	if (at == name || (*at != '<' && *at != '[') || g_str_has_prefix(at, "<impl "))
		return false;
	if (at[-1] == ' ')
		return at - name > 1 && at[-2] == '<';
	return !strchr("<([{&*", at[-1]);
}

/* Erases the identifier that `out` ends in; false if it ends in none. */
static bool erase_qualifier(GString *out)
{
	static const char anonymous[] = "(anonymous namespace)";
	size_t end = out->len, start = end;

	if (g_str_has_suffix(out->str, anonymous))
		start -= strlen(anonymous);
	while (start > 0 && (g_ascii_isalnum(out->str[start - 1]) || out->str[start - 1] == '_'))
		start--;
	g_string_truncate(out, start);
	return start < end;
}

/* The name must be balanced. */
static char *with_detail(const char *name, struct detail detail)
{
	GString *out = g_string_new(NULL);
	bool holds_arguments[DEEPEST_TRACKED] = { false };
	int depth = 0, level = 0;

	for (const char *at = name, *next; *at; at = next) {
		size_t length = name_token_length(at);
		int nesting = name_token_nesting(at, length);
		bool colons = length == 2 && *at == ':';

		next = at + length;
		if (nesting < 0 && (--depth >= DEEPEST_TRACKED || holds_arguments[depth]))
			level--;
		if (colons && *next == '<' && opens_arguments(name, next))
			continue;
		if (level <= detail.levels && !(colons && depth && !detail.qualifiers &&
						*next != '{' && erase_qualifier(out)))
			text_append(out, at, length);
		if (nesting <= 0)
			continue;

		bool arguments = depth >= DEEPEST_TRACKED || opens_arguments(name, at);

		if (depth++ < DEEPEST_TRACKED)
			holds_arguments[depth - 1] = arguments;
		if (arguments && level++ == detail.levels && !strchr(">)]}", *next))
			g_string_append(out, "…");
	}
	return g_string_free(out, false);
}

/* A name without template arguments, which the steps below make shorter one by one. */
struct split_name {
	GPtrArray *parts; /* char * */
	const char *separator;
	char *ending; /* the parameters, and a remark such as " (a.c)" */
	guint first;  /* the parts before it are dropped */
};

static void split_init(struct split_name *split, const char *name)
{
	bool has_colons = *name_find_outer(name, "::");

	/* Go, Java and D use dots; in text with spaces a dot may be anything. */
	const char *dot = name_find_outer(name, ".");
	bool dotted = !has_colons && *dot && dot < name_find_outer(name, " ");

	*split = (struct split_name){ g_ptr_array_new_with_free_func(g_free),
				      dotted ? "." : "::", NULL, 0 };

	const char *remark = name_find_outer(name, " ("), *end;

	for (; (end = name_find_outer(name, split->separator)) < remark;
	     name = end + strlen(split->separator))
		g_ptr_array_add(split->parts, g_strndup(name, (size_t)(end - name)));
	end = *name == '(' ? remark : MIN(name_find_outer(name, "("), remark);
	g_ptr_array_add(split->parts, g_strndup(name, (size_t)(end - name)));
	split->ending = g_strdup(end);
}

static char *split_text(const struct split_name *split)
{
	GString *text = g_string_new(NULL);

	for (guint i = split->first; i < split->parts->len; i++)
		g_string_append(g_string_append(text, i > split->first ? split->separator : ""),
				split->parts->pdata[i]);
	return g_string_free(g_string_append(text, split->ending), false);
}

static size_t split_width(const struct split_name *split)
{
	g_autofree char *text = split_text(split);

	return text_width(text);
}

static bool is_closure(const char *part)
{
	size_t stem = g_str_has_prefix(part, "func") ? strlen("func") : 0;

	return part[0] == '{' || g_ascii_isdigit(part[stem]);
}

/* Closures, operators, and method names that many types have. */
static bool is_generic(const char *part)
{
	static const char *const common[] = {
		"apply", "begin",   "call",  "call_mut", "call_once", "clone",     "cmp",
		"deref", "default", "drop",  "end",      "eq",        "execute",   "fmt",
		"from",  "get",     "hash",  "index",    "init",      "into",      "invoke",
		"len",   "new",     "next",  "poll",     "poll_next", "_M_invoke", "run",
		"Run",   "size",    "inner", NULL
	};
	g_autofree char *word = g_strndup(part, name_token_length(part));

	return is_closure(part) || g_str_has_prefix(word, "operator") ||
	       g_str_has_suffix(word, "_short_backtrace") || g_strv_contains(common, word);
}

/* The index of the last part that is not generic. */
static guint last_specific_part(const struct split_name *split)
{
	guint index = split->parts->len - 1;

	while (index > split->first && is_generic(split->parts->pdata[index]))
		index--;
	return index;
}

static void drop_qualifiers(struct split_name *split, guint kept, size_t width)
{
	for (size_t cells = split_width(split); cells > width && split->first < kept;)
		cells -= text_width(split->parts->pdata[split->first++]) + strlen(split->separator);
}

/* <Type as Trait> and <impl Trait for Type> become Type, and Go's (*Type) does too. */
static void keep_type(GString *part)
{
	if (part->str[0] != '<' && !g_str_has_prefix(part->str, "(*"))
		return;

	const char *type = part->str + 1 + (part->str[0] == '(');
	const char *after_for = name_find_outer(type, " for ");

	if (*after_for == ' ')
		type = after_for + strlen(" for ");
	else if (g_str_has_prefix(type, "impl "))
		type += strlen("impl ");
	g_string_truncate(part, (size_t)(name_find_outer(type, " as ") - part->str));
	g_string_erase(part, 0, type - part->str);
}

/* The parameters of a lambda, or of the function around it. */
static void drop_parameters(GString *part)
{
	const char *open = name_find_outer(part->str + (part->str[0] == '{'), "(");

	if (*open == '(' && open > part->str)
		g_string_erase(part, open - part->str, name_find_outer(open + 1, ")") + 1 - open);
	g_string_replace(part, " const", "", 0);
}

static void drop_directories(GString *part)
{
	const char *slash = strrchr(part->str, '/');

	if (slash && !strpbrk(part->str, " ["))
		g_string_erase(part, 0, slash + 1 - part->str);
}

static void drop_elisions(GString *part)
{
	g_string_replace(part, "<…>", "", 0);
	g_string_replace(part, "[…]", "", 0);
}

static void abbreviate_closure(GString *part)
{
	if (part->str[0] != '{')
		return;
	g_string_replace(part, "{{closure}}", "{…}", 1);
	g_string_replace(part, "closure#", "#", 1);
	g_string_replace(part, "lambda#", "#", 1);
}

/* Drops the prefix of names such as __introsort_loop and _M_insert. */
static void drop_underscores(GString *part)
{
	size_t length = g_str_has_prefix(part->str, "_M_") ? strlen("_M_") : strspn(part->str, "_");

	if (part->str[length])
		g_string_erase(part, 0, (gssize)length);
}

static void edit_parts(struct split_name *split, void (*edit)(GString *part), size_t width)
{
	if (split_width(split) <= width)
		return;
	for (guint i = split->first; i < split->parts->len; i++) {
		g_autofree char *old = split->parts->pdata[i];
		GString *part = g_string_new(old);

		edit(part);
		split->parts->pdata[i] = g_string_free(part, false);
	}
}

/* The operator() of a lambda adds no information. */
static void drop_call_operators(struct split_name *split)
{
	char **parts = (char **)split->parts->pdata;

	for (guint i = split->parts->len; i-- > 1;)
		if (g_str_has_prefix(parts[i], "operator()") && is_closure(parts[i - 1]))
			g_ptr_array_remove_index(split->parts, i);
}

static char *drop_parts(const char *name, size_t width)
{
	struct split_name split;

	split_init(&split, name);
	drop_call_operators(&split);
	edit_parts(&split, drop_parameters, width);

	guint specific = last_specific_part(&split), last = split.parts->len - 1;

	drop_qualifiers(&split, MIN(specific, MAX(last, 1) - 1), width);
	edit_parts(&split, drop_directories, width);
	edit_parts(&split, keep_type, width);
	edit_parts(&split, drop_elisions, width);
	drop_qualifiers(&split, specific, width);
	edit_parts(&split, abbreviate_closure, width);
	if (width < NARROW_CELLS)
		edit_parts(&split, drop_underscores, width + strlen("_M_"));

	char *text = split_text(&split);

	g_ptr_array_unref(split.parts);
	g_free(split.ending);
	return text;
}

/* " (shared: a, b)" becomes " (shared)". */
static void cut_remark(char *name)
{
	char *open = g_strrstr(name, " (shared: ");

	if (open)
		memcpy(strchr(open, ':'), ")", sizeof ")");
}

/* Where a name has a path in it, the folders go first, and then the file. */
static void cut_place(char *name, size_t width)
{
	struct name_place place;

	if (!name_find_place(name, &place))
		return;

	size_t file = name_find_path_parts(name, &place, 1), cut = file - place.path_start;

	memmove(name + place.path_start, name + file, strlen(name + file) + 1);
	if (text_width(name) > width && !name_is_anonymous(name, &place))
		memmove(name + place.start, name + place.end - cut,
			strlen(name + place.end - cut) + 1);
}

char *shorten_name(const char *name, int width)
{
	static const struct detail details[] = {
		{ DEEPEST_SHOWN, true },
		{ 2, true },
		{ 1, true },
		{ 2, false },
		{ 1, false },
		{ 0, true },
		{ 0, false },
	};
	g_autofree char *printable = text_printable(name), *shorter = NULL;
	size_t cells = (size_t)MAX(width, 0);

	if (text_width(printable) > cells)
		cut_remark(printable);
	if (text_width(printable) > cells)
		cut_place(printable, cells);
	if (text_width(printable) <= cells || !name_is_balanced(printable))
		return g_steal_pointer(&printable);
	for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
		g_free(shorter);
		shorter = with_detail(printable, details[i]);
		if (text_width(shorter) <= cells)
			return g_steal_pointer(&shorter);
	}
	return drop_parts(shorter, cells);
}

const char *path_tail(const char *path, unsigned parts)
{
	const char *tail = path + strlen(path);

	while (tail > path && (tail[-1] != '/' || --parts))
		tail--;
	return tail;
}
