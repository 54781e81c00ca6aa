#include "support/sleeping.h"

struct builder *sleeping_new(bool swapped)
{
	struct builder *builder = builder_new();

	builder->swapped = swapped;

	struct attr *clock = builder_attr_at(builder, builder_event(builder, "cpu-clock", 0));

	clock->type = PERF_TYPE_SOFTWARE;
	clock->config = PERF_COUNT_SW_CPU_CLOCK;
	clock->flags |= ATTR_BIT(ATTR_ENABLE_ON_EXEC);
	builder_string_feature(builder, FEATURE_ARCH, "x86_64");
	return builder;
}

void sleeping_add_event(struct builder *builder)
{
	builder_attr(builder, SLEEPERS_NAME,
		     (struct attr){ .type = OWN_EVENT_TYPE,
				    .sample_period = 1,
				    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						   PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
						   PERF_SAMPLE_RAW });
}

void sleeping_look(struct builder *builder, uint32_t pid, uint32_t tid, char where,
		   uint64_t from_ms, uint64_t to_ms, struct sleep sleep)
{
	g_autoptr(GString) raw = g_string_new(NULL);
	struct origin origin = builder_origin(builder, at_ms(to_ms) - 1, pid, tid);

	origin.attr = builder->attrs->len - 1;
	sleep.from_ns = at_ms(from_ms);
	builder_full_sample(
		builder, PERF_RECORD_MISC_USER,
		&(struct sample){
			.origin = origin,
			.ip = letter_address(where),
			.period = (to_ms - from_ms) * MS,
			.raw = sleep_encode(sleep, (struct packer){ raw, builder->swapped }) });
}

void sleeping_exec(struct builder *builder, uint64_t ms, uint32_t pid, const char *line)
{
	g_autofree char *name = g_strndup(line, strcspn(line, " "));
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body =
		command_record_encode((struct command_record){ at_ms(ms) + 1, pid, line },
				      (struct packer){ fields, builder->swapped });

	letters_exec(builder, at_ms(ms), pid, name);
	builder_record(builder, &body);
}

void sleeping_throttle(struct builder *builder, const char *path, uint64_t from_ms, uint64_t to_ms,
		       struct words pids)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body = cpu_limit_record_encode(
		(struct cpu_limit_record){ .from_ns = at_ms(from_ms),
					   .to_ns = at_ms(to_ms),
					   .quota_ns = 50 * MS,
					   .period_ns = 100 * MS,
					   .throttled_ns = (to_ms - from_ms) * MS,
					   .throttled_periods = 1,
					   .pids = pids,
					   .path = path },
		(struct packer){ fields, builder->swapped });

	builder_record(builder, &body);
}

void sleeping_finish(struct builder *builder, uint64_t ms, uint64_t cpu_ms)
{
	builder_exit(builder, at_ms(ms), 10, 10);
	builder_run_status(builder, (struct run_status){ .start_ns = at_ms(0),
							 .end_ns = at_ms(ms),
							 .elapsed_ns = ms * MS,
							 .cpu_ns = cpu_ms * MS,
							 .flags = RUN_FINISHED });
}

static void start_child(struct builder *builder, uint64_t ms, uint32_t pid, uint32_t parent,
			const char *line)
{
	builder_fork(builder, at_ms(ms), pid, pid, parent, parent);
	sleeping_exec(builder, ms + 10, pid, line);
}

struct builder *sleeping_make(bool swapped)
{
	struct builder *builder = sleeping_new(swapped);

	sleeping_add_event(builder);
	sleeping_exec(builder, 0, 10, "make Makefile");
	letters_sample(builder, at_ms(0), 10, 10, 20 * MS, "m");
	builder_fork(builder, at_ms(10), 10, 11, 10, 10);
	builder_comm(builder, at_ms(11), 10, 11, "pool");
	start_child(builder, 20, 20, 10, "cc a.c");
	letters_sample(builder, at_ms(25), 20, 20, 10 * MS, "f");
	letters_sample(builder, at_ms(100), 20, 20, 170 * MS, "c");
	sleeping_look(builder, 20, 20, 'q', 200, 250,
		      (struct sleep){ .state = THREAD_RUNNABLE, .syscall = -1 });
	sleeping_look(builder, 20, 20, 'd', 250, 400,
		      (struct sleep){ .state = THREAD_UNINTERRUPTIBLE, .syscall = CALL_FSYNC });
	builder_exit(builder, at_ms(400), 20, 20);
	start_child(builder, 410, 30, 10, "sh run.sh");
	start_child(builder, 490, 40, 30, "sleep");
	sleeping_look(builder, 40, 40, 's', 500, 990,
		      (struct sleep){ .state = THREAD_SLEEPING, .syscall = CALL_NANOSLEEP });
	builder_exit(builder, at_ms(990), 40, 40);
	builder_exit(builder, at_ms(995), 30, 30);
	sleeping_look(builder, 10, 10, 'w', 20, 1000,
		      (struct sleep){ .state = THREAD_SLEEPING,
				      .syscall = CALL_WAIT4,
				      .flags = SLEEP_FOR_CHILD });
	sleeping_look(builder, 10, 11, 'i', 100, 1000,
		      (struct sleep){ .state = THREAD_SLEEPING, .syscall = CALL_FUTEX });
	builder_exit(builder, at_ms(1000), 10, 11);
	sleeping_finish(builder, 1000, 200);
	return builder;
}
