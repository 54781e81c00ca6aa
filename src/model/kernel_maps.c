/* The mappings of the host's kernel and of its guests' kernels. */
#include "model/kernel_maps.h"

#include "model/replay.h"

enum {
	KSYMBOL_UNREGISTER = 1 << 0,

	/* perf's map ends with the kernel's code or data. The start-up code and .bss follow. */
	KERNEL_TAIL_BYTES = 64 << 20,

	/* The kernel's maps come first, and a damaged file must not take quadratic time. */
	MAX_COMPARED_OBJECTS = 1024,
};

static uint32_t guest_space(struct model_history *history, uint32_t pid)
{
	const struct id_state *known = id_history_latest(&history->guests, pid);

	if (known)
		return known->space;

	struct id_state guest = { .space = spaces_create(&history->spaces, EMPTY_SPACE) };

	id_history_add(&history->guests, pid, 0, guest);
	return guest.space;
}

uint32_t model_guest_kernel_space(const struct model *model, uint32_t pid)
{
	const struct id_history *guests = &model->history->guests;
	const struct id_state *guest = id_history_latest(guests, pid);

	/* Without --guestmount, perf lists one kernel for all guests, under pid 0. */
	if (!guest)
		guest = id_history_latest(guests, 0);
	return guest ? guest->space : EMPTY_SPACE;
}

/* A module's size counts its data, which can lie elsewhere: no map reaches into a listed module. */
static void end_at_next_module(const struct model *model, const struct object *own,
			       struct mapping *mapping)
{
	for (uint32_t id = 0; id < MIN(model->objects->len, MAX_COMPARED_OBJECTS); id++) {
		const struct object *other = model_object(model, id);

		if (other->kind == OBJECT_MODULE && other->guest == own->guest &&
		    (!own->guest || other->pid == own->pid) && other->start > mapping->start)
			mapping->end = MIN(mapping->end, other->start);
	}
}

static uint64_t end_of_tail(uint64_t end)
{
	const uint64_t x86_64_modules = 0xffffffffc0000000;

	return end +
	       MIN(KERNEL_TAIL_BYTES, (end <= x86_64_modules ? x86_64_modules : UINT64_MAX) - end);
}

void replay_kernel_map(struct record_replay *replay, bool guest)
{
	const struct mmap_record *map = &replay->body.mmap;
	enum object_kind kind = object_kind_of_mapping(replay->model->recording, map, true);
	struct mapping mapping = replay_new_mapping(replay, map->start, map->length);

	if (g_str_has_prefix(map->path, "__entry_SYSCALL_64_trampoline")) {
		if (guest)
			return;
		mapping.object = replay->history->kernel;
		mapping.offset = map->pgoff;
	} else {
		mapping.object = object_table_intern_mapped(&replay->history->objects, map, kind,
							    true, guest);
	}
	if (kind == OBJECT_KERNEL) {
		/* The kernel was always there, and with hidden addresses it is everywhere. */
		if (map->length == 0)
			mapping.end = UINT64_MAX;
		if (map->start == 0 && map->pgoff < mapping.end) /* old perf; pgoff is its text */
			mapping.start = map->pgoff;
		mapping.end = end_of_tail(mapping.end);
		mapping.offset = mapping.start;
		mapping.moment = 0;
		replay->history->kernel = guest ? replay->history->kernel : mapping.object;
	}
	if (mapping.moment == 0 && mapping.object != NO_ID)
		end_at_next_module(replay->model, model_object(replay->model, mapping.object),
				   &mapping);
	spaces_add(&replay->history->spaces,
		   guest ? guest_space(replay->history, map->pid) : KERNEL_SPACE, &mapping);
}

void model_add_module(struct model *model, const char *name, uint64_t start, uint64_t length)
{
	struct record_replay replay = {
		.model = model,
		.history = model->history,
		.body.mmap = { .pid = RECORD_UNKNOWN,
			       .start = start,
			       .length = length,
			       .path = name },
	};

	replay_kernel_map(&replay, false);
}

void replay_hidden_kernel(struct model *model)
{
	for (uint32_t i = 0; i < model->recording->attr_count; i++) {
		if (!attr_has_flag(&model->recording->attrs[i], ATTR_EXCLUDE_KERNEL)) {
			model_add_module(model, "[kernel.kallsyms]", 0, 0);
			return;
		}
	}
}

void replay_ksymbol(struct record_replay *replay)
{
	const struct ksymbol_record *ksymbol = &replay->body.ksymbol;
	struct mapping mapping = replay_new_mapping(replay, ksymbol->address, ksymbol->length);

	mapping.object = ksymbol->flags & KSYMBOL_UNREGISTER
				 ? NO_ID
				 : object_table_intern_ksymbol(&replay->history->objects, ksymbol);
	spaces_add(&replay->history->spaces, KERNEL_SPACE, &mapping);
}
