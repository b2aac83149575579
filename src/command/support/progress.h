/* The phases of a run: shown as they pass where standard error is a terminal, and timed. */
#ifndef KAIROS_COMMAND_PROGRESS_H
#define KAIROS_COMMAND_PROGRESS_H

#include <stdint.h>

/* Ends the phase before. Every rank begins the same phases; NULL begins none. */
void begin_phase(const char *name);
void show_progress(int64_t done, int64_t total);
void clear_progress(void);

/* Collective. */
void print_phase_times(void);

#endif
