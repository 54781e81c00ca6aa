/*
 * A traced thread is woken for things that it would not have noticed: a signal that it ignores, or
 * a request of ours. Most system calls then go on by themselves. This resumes the others, which
 * would fail with EINTR or transfer only a part.
 */
#pragma once

#include "live/timer/tracees.h"

/* Whether the stop may have cut a call short. It is quick, and may be true wrongly. */
bool retry_may_be_needed(const struct thread_registers *registers);

/* At a needless stop outside a call. Sets `tracee->retry` if a call was cut short. */
void retry_begin(struct tracee *tracee, const struct thread_registers *registers);

/* At each stop in a system call. Clears `tracee->retry` when the call has ended. */
void retry_continue(struct tracee *tracee);

/* At a signal that the thread does notice: its call ends as it would have. */
void retry_cancel(struct tracee *tracee);

/* Whether its registers are changed, so that it must stay traced. */
bool retry_holds_thread(const struct retry *retry);

/* When it must be interrupted, since the call's time is up; or INT64_MAX. */
int64_t retry_deadline_us(const struct retry *retry);

/* Called now and then, it bounds how long a thread has slept when it is woken. */
void retry_watch(struct tracee *tracee);

/* Call it just before anything that may cut a thread's call short. */
void retry_prepare(struct tracee *tracee);

/* The same. False while the thread moves on, so that its call might not be resumed. */
bool retry_is_prepared(struct tracee *tracee);

/* Stops a thread soon, wherever it is. */
void retry_interrupt(struct tracee *tracee);
