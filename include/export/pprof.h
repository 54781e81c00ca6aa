/*
 * pprof's gzipped profile.proto. There is one sample for each event, thread and stack, and each
 * event has two sample types: its number of samples, and the sum of their periods.
 */
#pragma once

#include "export/formats.h"

export_fn pprof_write;
