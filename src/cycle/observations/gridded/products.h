/* Recognising satellites' products, such as GHRSST's, OSI SAF's and the altimeters', and the arrays in them. */
#ifndef KAIROS_GRIDDED_PRODUCTS_H
#define KAIROS_GRIDDED_PRODUCTS_H

#include "config/config.h"
#include "dataset/dataset.h"

/* The arrays that make up an observation. */
enum product_part {
  PART_LONGITUDE,
  PART_LATITUDE,
  PART_VALUE,
  PART_ERROR,
  PART_TIME,
  PART_DELAY, /* in seconds, to add to the time */
  PART_BIAS,  /* to subtract from the value */
  PART_QUALITY,
  PART_MEAN_TOPOGRAPHY, /* to add to the value */
  PRODUCT_PARTS
};

struct product_field {
  const struct array *parts[PRODUCT_PARTS]; /* NULL where absent; each lies along some of the value's dimensions */
  const char *standard_name;                /* of what is observed, or NULL */
  bool is_altimetry;
};

/* The fields that are observed, if the data set is a product. */
struct names gridded_fields(struct context *ctx, const struct config *config, const struct dataset *dataset);
struct product_field describe_product_field(struct context *ctx, const struct array *field);

/* In words: what shows that a data set holds measurements of any kind, and what shows that it is a product which can be
 * read, rather than a model's file. NULL if nothing does. */
const char *sign_of_measurements(struct context *ctx, const struct dataset *dataset);
const char *sign_of_product(struct context *ctx, const struct config *config, const struct dataset *dataset);

#endif
