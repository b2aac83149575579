/* The layout of DART's obs_seq files, as text or as Fortran's records in either byte order and precision. */
#ifndef KAIROS_OBS_SEQ_H
#define KAIROS_OBS_SEQ_H

#include <stdio.h>

#include "support/text.h"

enum { OBS_SEQ_MISSING = -888888, MAX_LINE_BYTES = 4096, MAX_TYPES = 100000, MAX_COPIES = 1000000 };

enum location_form { LOC_1D, LOC_3D, LOC_XYZ };

struct obs_seq_type {
  int64_t number;
  const char *name;
};

struct bytes {
  int64_t count, room;
  char *items;
};

/* One observation. Its arrays last until the next is read. */
struct obs_seq_record {
  int64_t place;  /* its first line; in a binary file, its number */
  double *values; /* the copies, then the QC values */
  double links[3];
  enum location_form form;
  double location[4]; /* on the sphere, the last is the kind of vertical coordinate */
  int64_t type, external_count;
  double *external;
  double seconds, days, variance;
  struct bytes definition; /* as in the file, from the links to the variance */
};

struct obs_seq {
  FILE *file;
  bool binary, swapped;
  int real_bytes; /* in a binary file, once a record has been read */

  int64_t type_count, count;
  struct obs_seq_type *types; /* ascending */
  struct names copies, qcs;
  double ends[2]; /* the first and the last, by the links */
  struct obs_seq_record record;

  /* In a text: the line in hand, which is NULL at the end; its number, and the bytes at which it and the next start. */
  char buffer[MAX_LINE_BYTES + 2], *text;
  int64_t line, offset, next_offset;
  /* In a binary file: the records that have been read ahead, with their markers, and where each starts. */
  struct bytes ahead;
  int64_t ahead_count, *ahead_starts;
};

/* Leaves the file at its start. */
bool is_obs_seq(FILE *file);

/* These fail without naming the file or the place. */
bool open_obs_seq(struct context *ctx, FILE *file, struct obs_seq *sequence);
bool has_record(struct context *ctx, struct obs_seq *sequence, bool *has);
bool read_record(struct context *ctx, struct obs_seq *sequence);
/* In a text: goes to the start of a line, and with `searches` on to the next observation. */
bool seek_record(struct context *ctx, struct obs_seq *sequence, int64_t offset, int64_t line, bool searches);

/* ---- For the two encodings ---- */

bool check_count(struct context *ctx, double count, double limit, const char *things);
/* Takes the numbers of copies, of QC values and of observations. */
bool set_counts(struct context *ctx, struct obs_seq *sequence, const double counts[3]);
void add_bytes(struct context *ctx, struct bytes *bytes, const void *from, int64_t count);
/* Makes room for them in the record. */
bool expect_external(struct context *ctx, struct obs_seq_record *record, double count);

bool read_text_header(struct context *ctx, struct obs_seq *sequence);
bool read_text_record(struct context *ctx, struct obs_seq *sequence);
bool read_binary_header(struct context *ctx, struct obs_seq *sequence);
bool read_binary_record(struct context *ctx, struct obs_seq *sequence);
/* Reads ahead until there are `count` records, or the file ends. */
bool read_ahead(struct context *ctx, struct obs_seq *sequence, int64_t count);
/* Copies a number between the file's byte order and ours. */
void copy_in_order(const struct obs_seq *sequence, void *to, const void *from, int bytes);

#endif
