/* Applying one record to the model. */
#pragma once

#include "model/state.h"

struct record_replay {
	struct model *model;
	struct model_history *history;
	struct record record;
	struct record_body body;
	uint64_t moment;
};

/* Any record may be the first to mention a process. */
struct id_state replay_process(struct record_replay *replay, uint32_t pid);
struct mapping replay_new_mapping(const struct record_replay *replay, uint64_t start,
				  uint64_t length);

void replay_comm(struct record_replay *replay);
void replay_fork(struct record_replay *replay);
void replay_exit(struct record_replay *replay);
void replay_namespaces(struct record_replay *replay);
void replay_kernel_map(struct record_replay *replay, bool guest);

/* perf writes no map of a kernel whose addresses it may not see, though it samples there. */
void replay_hidden_kernel(struct model *model);
void replay_ksymbol(struct record_replay *replay);
void replay_process_map(struct record_replay *replay);
void replay_listed_code(struct record_replay *replay);
