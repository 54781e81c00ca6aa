#include "analysis/records/custom_events.h"

#include "analysis/filters/filter_syntax.h"
#include "analysis/records/record_keys.h"
#include "import/records.h"
#include "profile/builder.h"
#include "profile/spans.h"

enum {
	MAX_CUSTOM_EVENTS = 256 /* their ids must fit the event column */
};

static uint32_t find_span(const struct profile *profile, const char *argument, char **name)
{
	return profile_find_derived_event(profile, *name = g_strconcat("span:", argument, NULL));
}

static uint32_t find_weight(const struct profile *profile, uint32_t from, const char *field,
			    char **name)
{
	return profile_find_derived_event(
		profile, *name = g_strconcat(profile->events[from].name, "@", field, NULL));
}

static bool has_room(const struct profile *profile, GError **error)
{
	unsigned count = 0;

	for (uint32_t id = 0; id < profile->event_count; id++)
		count += profile->events[id].custom;
	return count < MAX_CUSTOM_EVENTS ||
	       error_set(error, ERROR_USAGE, "too many spans and weights");
}

/* A tracepoint's system may be left out. */
static bool find_end(const struct profile *profile, const char *name, uint32_t *event,
		     GError **error)
{
	g_autofree char *suffix = g_strconcat(":", name, NULL);

	*event = profile_find_event(profile, name);
	for (uint32_t id = 0;
	     *event >= profile->recorded_event_count && id < profile->recorded_event_count; id++)
		if (g_str_has_suffix(profile->events[id].quantity, suffix))
			*event = id;
	return *event < profile->recorded_event_count ||
	       error_set(error, ERROR_USAGE, "--span: %s has no recorded event '%s'",
			 profile->title, name);
}

static bool require_span(struct profile *profile, const char *argument, uint32_t *event,
			 GError **error)
{
	g_auto(GStrv) ends = parse_event_pair(argument, error);
	g_autofree char *name = NULL;
	uint32_t opener, closer;

	if ((*event = find_span(profile, argument, &name)) != NO_ID)
		return true;
	if (!ends || !has_room(profile, error) || !find_end(profile, ends[0], &opener, error) ||
	    !find_end(profile, ends[1], &closer, error))
		return false;
	if (opener == closer)
		return error_set(error, ERROR_USAGE, "--span needs two different events");
	if (!profile->last_ns)
		return error_set(error, ERROR_USAGE,
				 "--span needs times: record with perf record -T");
	if (!profile_add_span(profile, name, opener, closer, event, error))
		return false;
	return profile->events[*event].custom = true;
}

/* A negative value, such as a failed call's result, weighs nothing. */
static bool read_weight(const struct profile *profile, uint32_t row, const char *field,
			uint64_t *weight)
{
	struct sample sample;
	int64_t value;

	if (!profile_row_sample(profile, row, &sample))
		return false;

	const struct recording *recording = profile_row_records(profile, row)->recording;

	if (!tracepoint_field_number(recording, &sample,
				     tracepoint_find_field(recording, sample.origin.attr, field),
				     &value))
		return false;
	*weight = (uint64_t)MAX(value, 0);
	return true;
}

static void add_weighed_rows(struct profile *profile, uint32_t from, uint32_t event,
			     const char *field)
{
	uint32_t first_row = profile->samples.count;
	uint64_t weight;

	spans_reserve(profile, profile->events[from].total.samples);
	for (uint32_t row = 0; row < first_row; row++) {
		if (!event_has_member(&profile->events[from], profile->samples.event[row]) ||
		    !read_weight(profile, row, field, &weight))
			continue;

		const struct row_link *link = profile_row_link(profile, row);

		spans_add_row(profile, event, profile->samples.time_ns[row], weight,
			      link ? *link : (struct row_link){ .opener = row, .closer = NO_ID });
	}
	profile_count_rows(profile, first_row);
}

static bool field_is_a_time(const struct event *event, const char *field)
{
	return g_str_has_suffix(field, "_ns") ||
	       (g_str_has_prefix(event->name, "sched:sched_stat_") &&
		(strcmp(field, "delay") == 0 || strcmp(field, "runtime") == 0));
}

static bool require_weight(struct profile *profile, const char *field, uint32_t *event,
			   GError **error)
{
	uint32_t from = *event;
	g_autofree char *name = NULL;

	if ((*event = find_weight(profile, from, field, &name)) != NO_ID)
		return true;
	if (!event_has_number(profile, from, field))
		return error_set(error, ERROR_USAGE,
				 "--weight: %s has no field '%s' that is a number",
				 profile->events[from].name, field);
	if (!has_room(profile, error) || !profile_require_records(profile, error))
		return false;
	*event = profile_add_derived_event(profile, name, profile->events[from].origin);

	struct event *made = &profile->events[*event];

	made->custom = made->has_links = true;
	made->unit = field_is_a_time(made, field) ? UNIT_NANOSECONDS : UNIT_COUNT;
	made->traits = profile->events[from].traits;
	memcpy(made->labels, profile->events[from].labels, sizeof made->labels);
	add_weighed_rows(profile, from, *event, field);
	return true;
}

uint32_t custom_event_find(const struct profile *profile, const struct selection *selection,
			   uint32_t event)
{
	const struct filter *span = selection_find(selection, FILTER_SPAN);
	const struct filter *weight = selection_find(selection, FILTER_WEIGHT);
	g_autofree char *span_name = NULL, *weight_name = NULL;

	if (span)
		event = find_span(profile, span->argument, &span_name);
	return weight && event != NO_ID
		       ? find_weight(profile, event, weight->argument, &weight_name)
		       : event;
}

bool custom_event_require(struct profile *profile, const struct selection *selection,
			  uint32_t *event, GError **error)
{
	const struct filter *span = selection_find(selection, FILTER_SPAN);
	const struct filter *weight = selection_find(selection, FILTER_WEIGHT);

	return (!span || require_span(profile, span->argument, event, error)) &&
	       (!weight || require_weight(profile, weight->argument, event, error));
}
