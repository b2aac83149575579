/* What the twin experiments share: random numbers, time steps, scores, and the handling of errors. */
#ifndef TWIN_SUPPORT_H
#define TWIN_SUPPORT_H

#include <kairos.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define PI 3.14159265358979323846

/* Ends the program, with Kairos' message, unless all is well. */
void check(kairos_status status);

/* Zeroed; or ends the program. */
void *allocate(size_t count, size_t size);

/* Reads `[SEED]` from the command line, or ends the program. */
uint64_t seed_from(int argc, char **argv);

int is_root(void);

/* Between 0 and 1; or of mean 0 and variance 1. `random` starts as the seed. */
double uniform(uint64_t *random);
double normal(uint64_t *random);

/* Advances `count` states of `size` numbers each by one step of the fourth order. */
typedef void tendency_function(const double *state, double *tendency);
void runge_kutta(tendency_function *tendency, double step, int count, int size, double *states);

/* Of one of their numbers. */
double mean_of_members(int members, int size, const double *states, int index);

/* The RMS error of the members' mean. */
double error_of_members(int members, int size, const double *states, const double *truth);

/* A filter on this rank alone, whose settings are made as by printf. */
kairos_filter *lone_filter(const char *format, ...);

/* Members that lie one after the other, as one field. */
kairos_fields *fields_of(double *states, int size, int dofs);

#endif
