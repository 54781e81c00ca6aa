/* What the recordings say went wrong while they were made. */
#include "import/perf/state.h"

#include "symbols/kernel_space.h"
#include "symbols/search_log.h"
#include "unwind/chain_end.h"

void faults_add_incidents(struct profile *profile, const struct perf_file *file,
			  const struct run_status *status)
{
	g_autoptr(GArray) incidents = run_status_incidents(status);

	for (guint i = 0; i < incidents->len; i++) {
		const struct run_incident *incident =
			&g_array_index(incidents, struct run_incident, i);
		struct damage entry = { .path = profile->sources[file->source].path,
					.text = profile_intern(profile, incident->text),
					.advice = incident->advice };

		g_array_append_val(profile->faults.incidents, entry);
	}
}

static void add_file(struct profile *profile, const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;
	struct faults *faults = &profile->faults;

	for (guint i = 0; i < recording->damage->len; i++)
		profile_add_damage(profile, file->source, recording->damage->pdata[i],
				   "All that could be read is shown. perf record finishes its file "
				   "when it gets "
				   "SIGINT or SIGTERM, but not on SIGKILL or a full disk.");
	faults_add_incidents(profile, file, &recording->run_status);
	for (uint32_t i = 0; i < attrs_of_perf(recording->attrs, recording->attr_count); i++) {
		faults->stack_dump_size =
			MAX(faults->stack_dump_size, recording->attrs[i].sample_stack_user);
		faults->lacks_stack_ends |= attr_is_unwound(&recording->attrs[i]) &&
					    recording->sample_count && !profile->stack_ends->len;
	}
	faults->by_timers |= (recording->run_status.flags & RUN_BY_TIMERS) != 0;
	faults->frameless_jvm |= (recording->run_status.flags & RUN_FRAMELESS_JVM) != 0;
	faults->by_perfdive |= recording->fed || recording->run_status.elapsed_ns;
	faults->only_counters |=
		!recording->sample_count && (recording->features[FEATURE_STAT].data ||
					     recording_type_count(recording, RECORD_STAT));
	faults->recorded_samples += recording->sample_count;
	faults->hardware_trace |= recording_type_count(recording, RECORD_AUXTRACE) != 0;
}

static void add_run(struct profile *profile, const struct perf_run *run)
{
	const struct model *model = run->model;
	struct faults *faults = &profile->faults;

	faults->lost += model->lost;
	faults->filtered += model->filtered;
	faults->throttles += model->throttles;
	faults->unreadable_records += model->unreadable_records;
	for (guint i = 0; i < model->losses->len; i++) {
		struct loss_time loss = { g_array_index(model->losses, struct loss, i).time_ns,
					  run->id };

		g_array_append_val(faults->loss_times, loss);
	}
	if (!faults->vmlinux_refusal && !profile->options.no_stacks)
		faults->vmlinux_refusal = symbolizer_vmlinux_refusal(run->symbolizer);
	if (!faults->kallsyms_refusal && !profile->options.no_stacks)
		faults->kallsyms_refusal = kernel_space_kallsyms_refusal(run->symbolizer);
}

void faults_collect(const struct perf_import *import, struct profile *profile)
{
	for (guint i = 0; i < import->files->len; i++)
		add_file(profile, import->files->pdata[i]);
	for (guint i = 0; i < import->runs->len; i++)
		if (((const struct perf_run *)import->runs->pdata[i])->model)
			add_run(profile, import->runs->pdata[i]);
}
