/* Reads the settings of one section as typed values. A key that the schema lacks is a failure, and never a default. */
#ifndef KAIROS_SECTION_H
#define KAIROS_SECTION_H

#include <kairos.h>

#include "config/reference.h"

struct section {
  struct context *ctx;
  const kairos_parameters *settings, *preset;
  const char *prefix; /* empty, or a path that ends with a slash */
  bool *ok;           /* becomes false with the first failure in any section */
};

struct section subsection(struct section section, const char *name);

struct names texts_in(struct section section, const char *name);
struct numbers numbers_in(struct section section, const char *name);
struct reference reference_in(struct section section, const char *name);

/* NULL if it is not set. */
const char *text_in(struct section section, const char *name);
double number_in(struct section section, const char *name, double otherwise);
bool is_on(struct section section, const char *name);
/* The place of its value among `choices`, which '|' separates, counting from 1. It is 0 for any other value. */
int choice_in(struct section section, const char *name, const char *choices);

/* Records a failure, unless there has been one. */
void refuse(struct section section, const char *pattern, ...) PRINTF_LIKE(2);

#endif
