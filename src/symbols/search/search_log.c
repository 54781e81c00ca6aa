#include "symbols/search_log.h"

#include "symbols/files/contents.h"
#include "symbols/state.h"

/* Each of thousands of units can lack its .dwo file. */
enum {
	MAX_NOTES = 8
};

const char *trust_text(enum trust trust)
{
	static const char *const texts[] = {
		[TRUST_NO_FILE] = "none",
		[TRUST_UNVERIFIED] = "unverified",
		[TRUST_VOUCHED] = "vouched",
		[TRUST_VERIFIED] = "verified",
	};

	return texts[trust];
}

const char *verdict_text(enum verdict verdict)
{
	static const char *const texts[] = {
		[VERDICT_USED] = "used",
		[VERDICT_ABSENT] = "absent",
		[VERDICT_REFUSED] = "refused",
	};

	return texts[verdict];
}

void log_attempt(struct binary *binary, const char *path, enum verdict verdict, const char *reason,
		 const struct build_id *id)
{
	struct attempt attempt = {
		.path = binary_keep(binary, path),
		.verdict = verdict,
		.reason = *reason ? binary_intern(binary, reason) : "",
	};

	if (id)
		attempt.build_id = *id;
	g_array_append_val(binary->log.attempts, attempt);
	if (!binary->log.found.size && binary->log.trust == TRUST_NO_FILE)
		binary->log.found = attempt.build_id;
}

void log_used(struct binary *binary, const char *path, const char *purpose, enum trust trust,
	      const struct build_id *id)
{
	struct search_log *log = &binary->log;

	log_attempt(binary, path, VERDICT_USED, purpose, id);
	if (log->trust == TRUST_NO_FILE)
		log->found = id ? *id : (struct build_id){ 0 };

	/* The trust in the names is that of their least trusted source. */
	log->trust = log->trust == TRUST_NO_FILE ? trust : MIN(log->trust, trust);
}

static void note_unmapped(struct symbolizer *symbolizer, const char *path, const GError *error)
{
	g_autofree char *text = g_strconcat(path, ": ", error->message, NULL);
	const char *kept = symbolizer_intern(symbolizer, text);

	pthread_mutex_lock(&symbolizer->store->lock);
	symbolizer->original->unmapped_file = kept;
	pthread_mutex_unlock(&symbolizer->store->lock);
}

const char *symbolizer_unmapped_file(struct symbolizer *symbolizer)
{
	HOLD(&symbolizer->store->lock);
	return symbolizer->original->unmapped_file;
}

void log_failure(struct binary *binary, const char *path, const GError *error)
{
	if (error->domain == G_FILE_ERROR)
		note_unmapped(binary->symbolizer, path, error);
	if (path_is_absent(path))
		log_attempt(binary, path, VERDICT_ABSENT, "", NULL);
	else
		log_attempt(binary, path, VERDICT_REFUSED, error->message, NULL);
}

void log_note(struct binary *binary, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	const char *note = binary_intern(binary, text);

	if (binary->log.notes->len < MAX_NOTES && !g_ptr_array_find(binary->log.notes, note, NULL))
		g_ptr_array_add(binary->log.notes, (char *)note);
}

void search_log_free(struct search_log *log)
{
	g_array_unref(log->attempts);
	g_ptr_array_unref(log->notes);
	g_free(log);
}

bool search_log_has_refusal(const struct search_log *log)
{
	for (size_t i = 0; i < log->attempts->len; i++)
		if (g_array_index(log->attempts, struct attempt, i).verdict == VERDICT_REFUSED)
			return true;
	return false;
}

const char *log_refusal_of(const struct binary *binary, const char *path)
{
	for (guint i = 0; i < binary->log.attempts->len; i++) {
		const struct attempt *attempt =
			&g_array_index(binary->log.attempts, struct attempt, i);

		if (attempt->verdict == VERDICT_REFUSED && strcmp(attempt->path, path) == 0)
			return attempt->reason;
	}
	return NULL;
}
