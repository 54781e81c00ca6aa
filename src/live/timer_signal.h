/* The signal of the timer sampler. */
#pragma once

/*
 * glibc, musl and Go keep this signal for themselves. So a program can neither block it nor wait
 * for it, and their handlers drop one that they did not send. Where there is no handler, it is set
 * to be ignored, so that the process outlives a tracer that is killed.
 */
#define TIMER_SIGNAL 33
