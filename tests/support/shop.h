/*
 * Recordings of an invented server, with their symbols embedded, for tests of the browser. Two
 * threads are both called "worker"; one of them has a spike in `rehash` at half time. Another
 * process has names that try to be terminal commands.
 */
#pragma once

/*
 * cmocka's setup: enters a sandbox (see sandbox.h) and writes these into it:
 *   shop.data     cycles
 *   rebuilt.data  the same at other addresses, with a slower `parse`
 *   waits.data    cpu-clock with context switches
 *   untimed.data  samples without times or call chains
 *   empty.data    no samples
 */
int shop_enter(void **state);
