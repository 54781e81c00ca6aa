/* cmocka, after the headers that it needs. */
#pragma once

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })
