#include "analysis/path_list.h"

#include "analysis/recursion.h"
#include "analysis/stack_faults.h"
#include "analysis/views/expansion.h"
#include "base/parallel.h"
#include "profile/sequences_add.h"

enum {
	STACKS_AHEAD = 64
};

struct listing {
	struct path_list *list;
	struct path_request request;
	const struct sequences *stacks;
	const struct expansion *expansion;
	const uint8_t *faults; /* NULL unless cuts are marked */
	bool folds;
};

static void list_paths(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct listing listing = *(const struct listing *)context;
	const struct expansion expansion = *listing.expansion;
	const struct path_request request = listing.request;
	struct sequence_adder *adder = sequences_adder(listing.list->sequences, worker);
	bool cancelled = parallel_cancelled();

	for (size_t id = begin; id < end; id++) {
		size_t ahead = MIN(id + STACKS_AHEAD, end - 1);

		if (request.wanted && request.wanted[ahead]) {
			__builtin_prefetch(listing.stacks->by_id[ahead]);
			__builtin_prefetch(
				(const void *)((uintptr_t)listing.stacks->by_id[ahead] + 64));
		}
		listing.list->of_stack[id] = NO_ID;
		if (cancelled || (request.wanted && !request.wanted[id]))
			continue;

		const struct sequence *stack = sequences_get(listing.stacks, (uint32_t)id);
		uint32_t *path = sequence_begin(adder, expansion_room(&expansion, stack) + 1);
		size_t length = expansion_apply(&expansion, stack, path);

		if (listing.folds)
			length = recursion_fold(path, length);
		/* After folding, since a call to another function of one name is no recursion. */
		for (size_t i = 0; request.aliases && i < length; i++)
			path[i] = request.aliases[path[i]];
		if (listing.faults && listing.faults[id] & (STACK_CAPPED | STACK_CUT))
			path[length++] = listing.list->cut_root;
		sequence_end(adder, length, &listing.list->of_stack[id]);
	}
	sequence_flush(adder);
}

static uint32_t function_of_frame(void *context, uint32_t frame)
{
	const struct names *names = context;

	return frame == NO_ID ? HIDDEN_FUNCTION
			      : names->functions[names->frame_functions[frame]]->shown_as;
}

void path_list_init(struct path_list *list, const struct view *view, struct path_request request)
{
	const struct profile *profile = view->profile;
	SCOPED(expansion) expansion = { 0 };
	struct listing listing = {
		.list = list,
		.request = request,
		.stacks = profile->stacks,
		.expansion = &expansion,
		.faults = request.marks_cuts ? view_stack_faults(view) : NULL,
		.folds = request.edits && view->state->filter_set.fold_recursion,
	};
	size_t most = 0;

	for (uint32_t id = 0; id < view->stack_count; id++)
		most += !request.wanted || request.wanted[id];
	*list = (struct path_list){
		.sequences = sequences_new(),
		.of_stack = big_realloc(NULL, view->stack_count, sizeof *list->of_stack),
		.stack_count = view->stack_count,
		.cut_root = profile->names->function_count,
	};
	expansion_init(&expansion, view,
		       (struct frame_ids){ .id_of = function_of_frame,
					   .context = profile->names,
					   .go_by_function = true,
					   .include_hidden = !request.edits });
	sequences_open(list->sequences, most, profile->options.jobs);
	parallel_ranges(profile->options.jobs, view->stack_count, STACKS_PER_JOB, list_paths,
			&listing);
	sequences_close(list->sequences);
	sequences_forget_index(list->sequences);
}

void path_list_fini(struct path_list *list)
{
	g_clear_pointer(&list->sequences, sequences_free);
	g_clear_pointer(&list->of_stack, g_free);
}
