#include "live/observer/samples.h"

#include "base/placeholders.h"
#include "live/python/stack.h"
#include "live/registers.h"

#include <time.h>

#define WORD sizeof(uint64_t)

/* vfork keeps its return address in rdi, the lowest of the three and a call's first argument. */
#ifdef __x86_64__
#define ARGUMENT_REGISTER (UINT64_C(1) << 5)
#else
#define ARGUMENT_REGISTER UINT64_C(0)
#endif

static const struct attr sleepers_attr = {
	.type = OWN_EVENT_TYPE,
	.sample_period = 1,
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
		       PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN | STACK_COPY_FIELDS,
	.flags = ATTR_BIT(ATTR_USE_CLOCKID),
	.clockid = CLOCK_MONOTONIC,
	.sample_regs_user = UINT64_C(1) << STACK_REGISTER_INDEX | UINT64_C(1) << PC_REGISTER_INDEX |
			    ARGUMENT_REGISTER,
	.sample_stack_user = LARGEST_STACK_COPY,
};

void sleepers_add_attr(GString *out)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body = own_attr_encode(&sleepers_attr, (struct packer){ .out = fields });

	(void)!record_encode(NULL, &body, (struct packer){ .out = out });
}

static struct sleep describe(const struct look *look, uint64_t from_ns, bool children_are_recorded)
{
	enum blocker_kind kind = look->blocker.kind;

	return (struct sleep){
		.from_ns = from_ns,
		.syscall = (int32_t)look->call.number,
		.waits_for = (uint32_t)look->blocker.tid,
		.state = (uint16_t)look->state,
		.flags = (kind == BLOCKER_CHILD && children_are_recorded ? SLEEP_FOR_CHILD : 0) |
			 (kind == BLOCKER_MUTEX_OWNER || kind == BLOCKER_INTERPRETER_LOCK
				  ? SLEEP_FOR_LOCK
				  : 0) |
			 (look->in_deadlock ? SLEEP_IN_DEADLOCK : 0) |
			 (look->is_32_bit && !look_has_our_calls(look) ? SLEEP_OF_32_BIT_PROCESS
								       : 0),
	};
}

/* One unused word tells a stack that ended from a copy that was too small. */
static void add_stack(struct sample *sample, const struct look *look, GString *copy,
		      uint64_t registers[3])
{
	struct packer packer = { .out = copy };
	size_t size, chain_size = 0, first = ARGUMENT_REGISTER != 0;
	const uint8_t *bytes = g_bytes_get_data(look->stack, &size);
	const uint64_t *chain =
		look->script_chain ? g_bytes_get_data(look->script_chain, &chain_size) : NULL;
	size_t kept = MIN(size, LARGEST_STACK_COPY - chain_size);

	packer_bytes(packer, (struct bytes){ bytes, kept / WORD * WORD });
	sample->user_stack_valid = copy->len;
	packer_zeros(packer, look->stack_goes_on || kept < size ? 0 : WORD);
	sample->user_stack = bytes_of_buffer(copy);
	sample->ip = look->pc;
	sample_set_script_chain(sample, words_of(chain, chain_size / WORD));
	registers[0] = look->call.arguments[0];
	registers[first + (STACK_REGISTER_INDEX > PC_REGISTER_INDEX)] = look->sp;
	registers[first + (STACK_REGISTER_INDEX < PC_REGISTER_INDEX)] = look->pc;
	sample->user_registers = (struct registers){
		.abi = look->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		.mask = sleepers_attr.sample_regs_user,
		.values = words_of(registers, first + 2),
	};
}

void sleepers_add_sample(GString *out, const struct look *look, struct stretch stretch,
			 bool children_are_recorded)
{
	g_autoptr(GString) raw = g_string_new(NULL), copy = g_string_new(NULL);
	uint64_t registers[3] = { 0 };
	struct record_body body = {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.sample = { .origin = { .pid = (uint32_t)look->pid,
					.tid = (uint32_t)look->tid,
					.time_ns = stretch.seen_ns },
			    .ip = look_is_asleep(look) ? NO_STACK_ADDRESS : RUNNABLE_ADDRESS,
			    .period = stretch.to_ns - stretch.from_ns,
			    .raw = sleep_encode(
				    describe(look, stretch.from_ns, children_are_recorded),
				    (struct packer){ .out = raw }) },
	};

	if (look->stack && UNWIND_REGISTERS)
		add_stack(&body.sample, look, copy, registers);
	(void)!record_encode(&sleepers_attr, &body, (struct packer){ .out = out });
}
