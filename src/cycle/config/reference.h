/* A setting whose texts name things in the files. */
#ifndef KAIROS_REFERENCE_H
#define KAIROS_REFERENCE_H

#include "support/text.h"

/* What the user names must be there, but what a preset names need not be. */
struct reference {
  const char *key; /* for messages */
  struct names texts;
  bool is_preset;
};

static inline const char *first_text(const struct reference *reference) {
  return reference->texts.count ? reference->texts.items[0] : NULL;
}

#endif
