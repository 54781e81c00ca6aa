/* What to type instead of a word that people bring from perf. */
#pragma once

/* For an option with its dashes, or a command. NULL if there is nothing to say. */
const char *hint_for_word(const char *word);
