/* A DART obs_seq file as it is being read, and what the readers of its two encodings have in common. */
#ifndef KAIROS_DART_SEQUENCE_H
#define KAIROS_DART_SEQUENCE_H

#include <stdio.h>

#include "observations/bytes.h"
#include "support/text.h"

enum { OBS_SEQ_MISSING = -888888, MAX_LINE_BYTES = 4096, MAX_TYPES = 100000, MAX_COPIES = 1000000 };

/* The name of the quality flag that DART's filter adds. */
#define FILTER_QC_NAME "DART quality control"

/* The counts in the header, in its order. */
enum { NUM_COPIES, NUM_QC, NUM_OBS, MAX_NUM_OBS, HEADER_COUNTS };
/* The observations form a list, in which they count from 1. A link to none is -1. */
enum { FIRST_END, LAST_END, ENDS };
enum { PREVIOUS_LINK, NEXT_LINK, COVARIANCE_LINK, LINKS };

enum location_form { LOC_1D, LOC_3D, LOC_XYZ };
/* A location has up to three coordinates. On the sphere, the kind of vertical coordinate follows them. */
enum { VERTICAL_POSITION = 2, COORDINATES = 3, VERTICAL_KIND = COORDINATES };

struct obs_seq_type {
  int64_t number;
  const char *name;
};

/* One observation. Its arrays last until the next is read. */
struct obs_seq_record {
  int64_t place;  /* its first line; in a binary file, its number */
  double *values; /* the copies, then the QC values */
  double links[LINKS];
  enum location_form form;
  double location[VERTICAL_KIND + 1];
  int64_t type;
  int64_t external_count;
  double *external; /* the members' predictions in external_FO */
  double seconds, days, variance;
  struct bytes definition; /* as in the file, from the links to the variance */
};

struct obs_seq {
  FILE *file;
  bool binary;

  int64_t count; /* of observations, as the header states it */
  int64_t type_count;
  struct obs_seq_type *types; /* by ascending number */
  struct names copies, qcs;
  double ends[ENDS];
  struct obs_seq_record record;

  /* Of a text: */
  char buffer[MAX_LINE_BYTES + 2];
  char *text;                  /* the line in hand, trimmed; NULL at the end */
  int64_t line;                /* its number */
  int64_t offset, next_offset; /* the bytes at which it and the next line start */

  /* Of a binary file: */
  bool swapped;       /* Its byte order is not ours. */
  int real_bytes;     /* known once an observation has been read */
  struct bytes ahead; /* the Fortran records that have been read ahead, with their markers */
  int64_t ahead_count;
  int64_t *ahead_starts;
};

/* A link or an end as an integer, however damaged it is. */
int32_t link_number(double link);

/* These fail if a count is beyond its limit. The second and third make room for the values in the record. */
bool check_count(struct context *ctx, double count, double limit, const char *things);
bool set_counts(struct context *ctx, struct obs_seq *sequence, const double counts[HEADER_COUNTS]);
bool expect_external(struct context *ctx, struct obs_seq_record *record, double count);

#endif
