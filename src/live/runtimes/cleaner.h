/*
 * A helper process that removes the files which runtimes wrote because of our switches. It sees
 * them being created, so it needs no records, and it goes on until the command ends, even if we do
 * not.
 */
#pragma once

#include <sys/types.h>

/* A variable that has our PID. It tells the command's processes from those of other recordings. */
#define RECORDER_VARIABLE "PERFDIVE_PID"

/* NULL if it cannot watch. */
struct cleaner *cleaner_new(unsigned switches);
void cleaner_free(struct cleaner *cleaner);

/* Before the command is released. */
void cleaner_set_command(struct cleaner *cleaner, pid_t command);

/* Removes the files so far, and returns the switches that caused some. */
unsigned cleaner_remove_files(struct cleaner *cleaner);
