/* What this rank sends, counted through MPI's profiling interface. */
#ifndef KAIROS_BENCHMARK_TRAFFIC_H
#define KAIROS_BENCHMARK_TRAFFIC_H

typedef struct {
  double messages, bytes; /* point to point */
  double collectives;     /* calls */
} traffic;

/* Since the last call. */
traffic traffic_take(void);

#endif
