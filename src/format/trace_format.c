#include "format/trace_format.h"

#include "base/text.h"

#include <event-parse.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_FORMAT_SIZE = 64 << 10,
	MAX_ELEMENT_INDEX = 255,
	/* Zeros behind the data, for strings without an end and addresses read by their %p type. */
	SLACK = 8 * (MAX_ELEMENT_INDEX + 1),
};

/* libtraceevent's parser keeps its input in globals, and printing fills caches. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static struct tep_handle *new_handle(const struct trace_format *format)
{
	struct tep_handle *handle = tep_alloc();

	if (!handle)
		g_error("out of memory");
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_file_bigendian(handle, format->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(handle, format->long_size);
	return handle;
}

static struct tep_event *parse(struct tep_handle *handle, const char *text)
{
	struct tep_event *event = NULL;

	/* Naming the system "ftrace" would ask for special treatment. */
	return tep_parse_format(handle, &event, text, strlen(text), "any") == 0 ? event : NULL;
}

static bool is_number_size(uint32_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum field_kind kind_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned") && !strchr(field->type, '*'))
		return FIELD_TEXT;
	if (field->flags & TEP_FIELD_IS_ARRAY)
		return field->elementsize > 1 && is_number_size(field->elementsize) ? FIELD_LIST
										    : FIELD_BYTES;
	if (!is_number_size((uint32_t)field->size))
		return FIELD_BYTES;
	if (field->flags & TEP_FIELD_IS_POINTER)
		return FIELD_HEX;
	return field->flags & TEP_FIELD_IS_SIGNED ? FIELD_SIGNED : FIELD_NUMBER;
}

static struct trace_field convert_field(const struct tep_format_field *field)
{
	return (struct trace_field){
		.kind = kind_of(field),
		.offset = (uint32_t)field->offset,
		.size = (uint32_t)field->size,
		.element_size = field->elementsize,
		.dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
		.relative = field->flags & TEP_FIELD_IS_RELATIVE,
		.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
	};
}

static void take_fields(struct trace_format *format, const struct tep_event *event)
{
	for (const struct tep_format_field *at = event->format.fields; at; at = at->next) {
		struct trace_field field = convert_field(at);

		field.name = text_printable(at->name);
		g_array_append_val(format->fields, field);
	}
	format->names = g_new0(const char *, format->fields->len + 1);
	for (unsigned i = 0; i < format->fields->len; i++)
		format->names[i] = g_array_index(format->fields, struct trace_field, i).name;
}

/*
 * Only lines of the shape that the kernel writes, and none of the expressions that it can have: the
 * library leaks on whatever it refuses.
 */
static char *without_expressions(const char *text)
{
	static const char shape[] =
		"^name: [\\w.-]+\nID: \\d+\nformat:\n"
		"((\tfield:\\w+[ *]([\\w *]|\\(\\(\\w+\\)\\))*(\\[\\] [\\w "
		"*]*)?\\w(\\[[^][;\n]*\\])*;"
		"\toffset:\\d{1,5};\tsize:\\d{1,5};(\tsigned:[01];)?\n)*\n){2}(?=print fmt:)";
	g_autoptr(GRegex) fields = g_regex_new(shape, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) computed_length =
		g_regex_new("\\[(?!\\d{0,5}\\])[^]]*\\]", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(fields, text, 0, &match))
		return NULL;

	g_autofree char *head = g_match_info_fetch(match, 0);
	g_autofree char *whole = g_strconcat(head, "print fmt: \"\"\n", NULL);

	return g_regex_replace_literal(computed_length, whole, -1, 0, "[0]", 0, NULL);
}

struct trace_format *trace_format_new(const char *system, struct bytes text, bool big_endian,
				      int long_size)
{
	struct trace_format *format = g_new0(struct trace_format, 1);

	text.size = MIN(text.size, MAX_FORMAT_SIZE);
	format->text = bytes_to_string(text);
	format->big_endian = big_endian;
	format->long_size = long_size;
	format->fields = g_array_new(false, false, sizeof(struct trace_field));
	pthread_mutex_lock(&library_lock);

	g_autofree char *fields = without_expressions(format->text);
	struct tep_handle *handle = new_handle(format);
	const struct tep_event *event = fields ? parse(handle, fields) : NULL;

	if (event) {
		format->name = g_strconcat(system, ":", event->name, NULL);
		take_fields(format, event);
	}
	tep_free(handle);
	pthread_mutex_unlock(&library_lock);
	if (!event)
		g_clear_pointer(&format, trace_format_free);
	return format;
}

void trace_format_free(struct trace_format *format)
{
	for (unsigned i = 0; i < format->fields->len; i++)
		g_free(g_array_index(format->fields, struct trace_field, i).name);
	g_array_unref(format->fields);
	if (format->printer)
		tep_free(format->printer);
	g_free(format->names);
	g_free(format->name);
	g_free(format->text);
	g_free(format);
}

struct cursor trace_field_locate(const struct trace_field *field, struct cursor raw)
{
	struct cursor place = raw;

	cursor_bytes(&place, field->offset);
	if (!field->dynamic)
		return cursor_split(&place, field->size || place.failed ? field->size : place.left);

	uint32_t location = cursor_u32(&place);

	if (place.failed || field->size != sizeof location) {
		cursor_fail(&place);
		return place;
	}
	if (!field->relative)
		place = raw;
	cursor_bytes(&place, location & 0xffff);
	return cursor_split(&place, location >> 16);
}

static bool is_constant_within(const struct tep_print_arg *argument, uint64_t low, uint64_t high)
{
	uint64_t value = argument && argument->type == TEP_PRINT_ATOM
				 ? g_ascii_strtoull(argument->atom.atom, NULL, 0)
				 : UINT64_MAX;

	return value >= low && value <= high;
}

static bool is_harmless(struct tep_event *event, const struct tep_print_arg *argument);

static bool is_harmless_operation(struct tep_event *event, const struct tep_print_arg_op *operation)
{
	const struct tep_print_arg *left = operation->left, *right = operation->right;

	if (!operation->op || !is_harmless(event, left) || !is_harmless(event, right))
		return false;
	if (*operation->op == '?')
		return right->type == TEP_PRINT_OP;
	if (*operation->op == '[')
		return left->type == TEP_PRINT_FIELD &&
		       is_constant_within(right, 0, MAX_ELEMENT_INDEX);
	return !strchr("/%", *operation->op) || is_constant_within(right, 1, INT32_MAX);
}

/* Whether it neither divides by data nor uses data as an index or a length. */
static bool is_harmless(struct tep_event *event, const struct tep_print_arg *argument)
{
	if (!argument)
		return false;
	switch (argument->type) {
	case TEP_PRINT_NULL:
	case TEP_PRINT_ATOM:
		return true;
	case TEP_PRINT_FIELD:
		return tep_find_any_field(event, argument->field.name);
	case TEP_PRINT_STRING: {
		const struct tep_format_field *field =
			tep_find_any_field(event, argument->string.string);

		return field && field->flags & TEP_FIELD_IS_DYNAMIC;
	}
	case TEP_PRINT_FLAGS:
		return is_harmless(event, argument->flags.field);
	case TEP_PRINT_SYMBOL:
		return is_harmless(event, argument->symbol.field);
	case TEP_PRINT_TYPE:
		return is_harmless(event, argument->typecast.item);
	case TEP_PRINT_OP:
		return is_harmless_operation(event, &argument->op);
	default:
		return false;
	}
}

/* A crash here must not run our handlers, dump core or write to the terminal. */
static _Noreturn void try_parsing(const struct trace_format *format)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };

	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
		signal(faults[i], SIG_DFL);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ 1, 1 });
	close(STDERR_FILENO);

	const struct tep_event *event = parse(format->printer, format->text);

	_exit(!event || event->flags & TEP_EVENT_FL_FAILED);
}

/* The parser crashes on many kinds of malformed print format, so a child process goes first. */
static bool is_safe_to_parse(const struct trace_format *format)
{
	pid_t child = fork();
	int status = -1;

	if (child == 0)
		try_parsing(format);
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static struct tep_event *parse_print_format(struct trace_format *format)
{
	format->printer = new_handle(format);

	struct tep_event *event =
		is_safe_to_parse(format) ? parse(format->printer, format->text) : NULL;

	/* Widths that are huge or come from the data, and buffers whose length does. */
	if (!event || !event->print_fmt.format ||
	    g_regex_match_simple("%[-+ #.\\dhlLzZ]*(\\*|\\d{4}|ph|[^-+ #.\\dhlLzZdiuxXocsp%])",
				 event->print_fmt.format, G_REGEX_RAW, 0))
		return NULL;
	for (const struct tep_print_arg *at = event->print_fmt.args; at; at = at->next)
		if (!is_harmless(event, at))
			return NULL;
	return event;
}

static bool holds_fields(const struct tep_format_field *field, struct cursor raw)
{
	for (; field; field = field->next) {
		struct trace_field converted = convert_field(field);

		if (trace_field_locate(&converted, raw).failed)
			return false;
	}
	return true;
}

static void print(struct trace_format *format, struct cursor raw, GString *out)
{
	struct tep_record record = { .data = g_malloc0(raw.left + SLACK), .size = (int)raw.left };
	struct trace_seq text;

	memcpy(record.data, raw.at, raw.left);
	trace_seq_init(&text);
	tep_print_event(format->printer, &text, &record, "%s", TEP_PRINT_INFO);
	text_append_printable(out, text.buffer, text.len);
	trace_seq_destroy(&text);
	g_free(record.data);
}

bool trace_format_print(struct trace_format *format, struct cursor raw, GString *out)
{
	pthread_mutex_lock(&library_lock);
	if (!format->printer)
		format->printed = parse_print_format(format);

	const struct tep_event *event = format->printed;
	struct cursor start = raw;
	bool printable = event && cursor_u16(&start) == event->id && !start.failed &&
			 holds_fields(event->format.common_fields, raw) &&
			 holds_fields(event->format.fields, raw);

	if (printable)
		print(format, raw, out);
	pthread_mutex_unlock(&library_lock);
	return printable;
}
