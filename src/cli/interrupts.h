/*
 * Ctrl-C and the other signals that end a recording. The command is the user's: it gets the signal
 * and decides when to end, and only a second signal makes us stop waiting for it.
 */
#pragma once

#include "live/recorder.h"

/* Takes over the signals. `program` is the command's name, or NULL if there is no command. */
void interrupts_begin(struct recorder *recorder, const char *program);
void interrupts_end(void);

/* Counts as the first signal: for a request to end that came by another way. */
void interrupts_add_request(void);

/* Call it often. If the command takes long to end, it says once how to stop waiting. */
void interrupts_remind(void);

/* Returns 0 once the command has ended, or else the signal that stopped the waiting. */
int interrupts_wait_for_command(void);
