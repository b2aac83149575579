/* The enumerations that Kairos' C and C++ interfaces share. Values never change; later releases may add more. */
#ifndef KAIROS_ENUMS_H
#define KAIROS_ENUMS_H

#if defined(__GNUC__)
#define KAIROS_EXPORT __attribute__((visibility("default")))
#else
#define KAIROS_EXPORT
#endif

/* C may pass any number for one of these, which C++ can only check if it is a value of the type. */
#ifdef __cplusplus
#define KAIROS_WIDE : unsigned
#else
#define KAIROS_WIDE
#endif

/* After any status but KAIROS_ERROR_INCOMPLETE the ensemble is as it was. */
typedef enum KAIROS_WIDE {
  KAIROS_OK = 0,
  KAIROS_ERROR_ARGUMENT = 1,   /* a NULL, a size or a stride that cannot be right, or a call out of order */
  KAIROS_ERROR_PARAMETER = 2,  /* a setting, or the text or file that holds it */
  KAIROS_ERROR_DATA = 3,       /* a coordinate, weight, observation or member that cannot be used */
  KAIROS_ERROR_MEMORY = 4,     /* too little of it, on the host or the device */
  KAIROS_ERROR_DEVICE = 5,     /* no GPU, or a solver that this build lacks on the chosen device */
  KAIROS_ERROR_CALLBACK = 6,   /* the caller's function failed */
  KAIROS_ERROR_INCOMPLETE = 7, /* a failure after the first write: the ensemble is partly analysed */
  KAIROS_ERROR_INTERNAL = 8    /* an unexpected failure in Kairos or a library that it uses */
} kairos_status;

typedef enum KAIROS_WIDE { KAIROS_DOUBLE = 0, KAIROS_FLOAT = 1 } kairos_element;

/* What became of an observation. */
typedef enum KAIROS_WIDE {
  KAIROS_FLAG_USED = 0,
  KAIROS_FLAG_NO_VALUE = 1,      /* its value is NaN */
  KAIROS_FLAG_NO_PREDICTION = 2, /* some member's prediction is not finite */
  KAIROS_FLAG_OUTLIER = 3,       /* beyond `Outlier Threshold` */
  KAIROS_FLAG_MONITORED = 4      /* its type is compared with the ensemble but not used */
} kairos_flag;

/* Counts of the last analysis, over all ranks. */
typedef enum KAIROS_WIDE {
  KAIROS_COUNT_POINTS = 0,
  KAIROS_COUNT_UNOBSERVED_POINTS = 1, /* with no used observation of positive weight */
  KAIROS_COUNT_MASKED_ROWS = 2,
  KAIROS_COUNT_OBSERVATIONS = 3, /* the sum of the five below, one for each flag */
  KAIROS_COUNT_USED = 4,
  KAIROS_COUNT_NO_VALUE = 5,
  KAIROS_COUNT_NO_PREDICTION = 6,
  KAIROS_COUNT_OUTLIERS = 7,
  KAIROS_COUNT_MONITORED = 8
} kairos_count;

/* A departure is the observed value less the members' mean prediction; a spread is their standard deviation. */
typedef enum KAIROS_WIDE {
  KAIROS_FORECAST_DEPARTURE = 0,
  KAIROS_FORECAST_SPREAD = 1,
  KAIROS_ANALYSIS_DEPARTURE = 2,
  KAIROS_ANALYSIS_SPREAD = 3
} kairos_observation_diagnostic;

typedef enum KAIROS_WIDE {
  KAIROS_POINT_OBSERVATIONS = 0, /* used, with a positive weight */
  KAIROS_POINT_SIGNAL = 1,       /* degrees of freedom for signal */
  KAIROS_POINT_INFLATION = 2     /* the multiplicative inflation that was applied */
} kairos_point_diagnostic;

/* Over a type's used and monitored observations; NaN where there is none. With df and da the forecast's and the
 * analysis' departures, both Desroziers ratios are 1 in a filter whose errors are what it assumes. */
typedef enum KAIROS_WIDE {
  KAIROS_TYPE_OBSERVATIONS = 0, /* all of the type, whatever their flag */
  KAIROS_TYPE_USED = 1,
  KAIROS_TYPE_FORECAST_BIAS = 2, /* the mean of df */
  KAIROS_TYPE_FORECAST_RMS = 3,
  KAIROS_TYPE_ANALYSIS_BIAS = 4,
  KAIROS_TYPE_ANALYSIS_RMS = 5,
  KAIROS_TYPE_ERROR_RATIO = 6, /* Σ da·df over the sum of the error variances */
  KAIROS_TYPE_SPREAD_RATIO = 7 /* Σ (df − da)·df over the sum of the forecast's variances, before inflation */
} kairos_type_statistic;

#undef KAIROS_WIDE

#endif
