/* The fixed parts of the flame graph's page. */
#pragma once

extern const char svg_style[];

/*
 * Zoom and search. It expects the frames in #frames, each before its descendants, with their depth
 * in data-depth and a title whose first line is the name.
 */
extern const char svg_script[];
