/*
 * A flame graph as one SVG file that needs nothing else. It is a plain picture where scripts do not
 * run, and has zoom and search in a browser. With a base, colours show what grew and what shrank.
 */
#pragma once

#include "export/formats.h"

export_fn svg_write;
