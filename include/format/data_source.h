/* A memory sample's data_src word in perf's words, such as "L1 hit" or "L2 miss". */
#pragma once

#include <glib.h>
#include <stdint.h>

void data_source_append_operation(uint64_t data_src, GString *out);
void data_source_append_level(uint64_t data_src, GString *out);
void data_source_append_tlb(uint64_t data_src, GString *out);
void data_source_append_snoop(uint64_t data_src, GString *out);
void data_source_append_lock(uint64_t data_src, GString *out);
