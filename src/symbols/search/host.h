/* Compares this machine with the recorded one, for recordings that have no build IDs. */
#pragma once

#include "format/recording.h"
#include "model/object.h"
#include "symbols/files/contents.h"
#include "symbols/host_ids.h"

/*
 * Why it is another machine, or NULL; the caller frees it. Containers change the host name, so that
 * is not compared.
 */
char *host_refusal(const struct recording *recording);

/* Whether the recording may well be from this very machine: the name agrees too, if it has one. */
bool host_is_recorded(const struct recording *recording);

/* Whether the machine was already running when the recording was written. */
bool host_booted_before(const struct recording *recording);

/* The vDSO of this process; NULL if it has none. */
GBytes *host_vdso(void);
