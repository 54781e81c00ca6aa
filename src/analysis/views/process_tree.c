#include "analysis/process_tree.h"

#include "base/index.h"
#include "base/sort.h"

struct member {
	struct process_node node;
	uint32_t parent; /* NO_ID for a root */
	uint32_t first_child, next_sibling;
	uint32_t open_children; /* whose costs are not added yet */
	uint64_t subtree_cost;
	bool is_shown;
};

static void find_members(struct member *members, struct index *keys, const struct view *view)
{
	const struct profile *profile = view->profile;
	const struct thread_costs *costs = view_threads(view);
	bool shows_all = !selection_find(view->selection, FILTER_PID) &&
			 !selection_find(view->selection, FILTER_TID) &&
			 !selection_find(view->selection, FILTER_COMM);

	for (uint32_t id = 0; id < profile->task_count; id++) {
		const struct task *task = &profile->tasks[id];
		struct process_identity key = task_process(task);
		struct member *member = &members[index_intern(keys, &key, sizeof key)];

		if (!member->node.task || task->tid == task->pid)
			*member = (struct member){ .node.task = task,
						   .first_child = NO_ID,
						   .is_shown = shows_all && task->command };
	}
	for (size_t i = 0; i < costs->process_count; i++) {
		struct process_identity key = task_process(costs->processes[i].task);
		struct member *member = &members[index_find(keys, &key, sizeof key)];

		member->node.cost = &costs->processes[i];
		member->subtree_cost = costs->processes[i].cost.period;
		member->is_shown = true;
	}
	for (struct member *member = members; member < members + keys->count; member++) {
		const struct task *task = member->node.task;
		struct process_identity key = { .pid = task->parent_pid,
						.use = task->parent_use,
						.run = task->run };

		member->parent = key.pid ? index_find(keys, &key, sizeof key) : NO_ID;
		if (member->parent != NO_ID)
			members[member->parent].open_children++;
	}
}

/* From the leaves up. What is left over lies on a cycle, which only a damaged file has. */
static void add_up(struct member *members, uint32_t count)
{
	for (uint32_t id = 0; id < count; id++) {
		for (struct member *member = &members[id];
		     member->open_children == 0 && member->parent != NO_ID;) {
			struct member *parent = &members[member->parent];

			member->open_children = NO_ID;
			parent->subtree_cost += member->subtree_cost;
			parent->is_shown |= member->is_shown;
			parent->open_children--;
			member = parent;
		}
	}
	for (uint32_t id = 0; id < count; id++)
		if (members[id].open_children != NO_ID)
			members[id].parent = NO_ID;
}

/* Returns the first root. */
static uint32_t link_siblings(struct member *members, uint32_t count)
{
	g_autofree uint64_t *costs = big_new(uint64_t, count);
	uint32_t first_root = NO_ID;

	for (uint32_t id = 0; id < count; id++)
		costs[id] = UINT64_MAX - members[id].subtree_cost;

	g_autofree uint32_t *order = sort_order(costs, count);

	for (uint32_t i = count; i-- > 0;) {
		struct member *member = &members[order[i]];
		uint32_t *first = member->parent == NO_ID ? &first_root
							  : &members[member->parent].first_child;

		if (member->is_shown) {
			member->next_sibling = *first;
			*first = order[i];
		}
	}
	return first_root;
}

GArray *process_tree_new(const struct view *view)
{
	g_autofree struct member *members = big_new(struct member, view->profile->task_count);
	GArray *nodes = g_array_new(false, false, sizeof(struct process_node));
	SCOPED(index) keys = { 0 };

	index_init(&keys, sizeof(struct process_identity));
	find_members(members, &keys, view);
	add_up(members, keys.count);
	for (uint32_t id = link_siblings(members, keys.count); id != NO_ID;) {
		struct member *member = &members[id];

		if (member->parent != NO_ID)
			member->node.depth = members[member->parent].node.depth + 1;
		g_array_append_val(nodes, member->node);
		for (id = member->first_child; id == NO_ID && member;
		     member = member->parent == NO_ID ? NULL : &members[member->parent])
			id = member->next_sibling;
	}
	return nodes;
}
