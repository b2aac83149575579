/* Step 4 of epilogue.h: relaxation and bounds. This is their only code; every solver compiles it for its own rows.
 *
 * The file that includes it first defines
 *   KAIROS_ROW_FUNCTION   what comes before a function's type; it may make `Row` a template's parameter
 *   KAIROS_ROW_PART       how many members are read and written at once
 *   kairos_real           a double, or a vector of them with a row in each lane
 *   KAIROS_ROW_BOUNDED    kairos_bounded for that type, with doubles for bounds
 * and for a `const Row *row`
 *   row_parts(row)
 *   read_part(row, part, with_forecast, f, a)   the transformed anomalies and, if asked, the forecast's; where it is
 *                                               asked, both are zero beyond the last member
 *   write_part(row, part, members)
 *   row_sum(row, x)                             the sum over all threads that share the row
 */
#ifndef KAIROS_FINISH_ROW_H
#define KAIROS_FINISH_ROW_H

#include "solver/epilogue.h"

/* `mean` is the analysis'. The transformed anomalies are `factor` times those that read_part gives. */
KAIROS_ROW_FUNCTION void kairos_finish_row(const Row *row, const kairos_relaxation *relaxation,
                                           const kairos_solver_field *field, kairos_real mean, kairos_real factor) {
  const double rtpp = relaxation->rtpp, rtps = relaxation->rtps, posterior = relaxation->posterior;
  const double lower = field->lower, upper = field->upper;
  const kairos_real zero = {0};
  kairos_real scale = zero + posterior, forecast_squares = zero, analysis_squares = zero;

  /* RTPS takes a first pass, in the same loop so that a GPU's kernel holds only one copy of read_part. */
  KAIROS_ROLLED for (int writing = rtps == 0; writing < 2; writing++) {
    const kairos_real of_analysis = (writing ? scale : zero + 1) * (1 - rtpp) * factor;
    const kairos_real of_forecast = (writing ? scale : zero + 1) * rtpp, base = writing ? mean : zero;
    KAIROS_ROLLED for (int part = 0, parts = row_parts(row); part < parts; part++) {
      kairos_real f[KAIROS_ROW_PART], a[KAIROS_ROW_PART];
      for (int j = 0; j < KAIROS_ROW_PART; j++) f[j] = zero;
      read_part(row, part, rtpp != 0 || !writing, f, a);
      for (int j = 0; j < KAIROS_ROW_PART; j++) a[j] = base + (of_analysis * a[j] + of_forecast * f[j]);
      if (writing) {
        for (int j = 0; j < KAIROS_ROW_PART; j++) a[j] = KAIROS_ROW_BOUNDED(a[j], lower, upper);
        write_part(row, part, a);
      } else {
        for (int j = 0; j < KAIROS_ROW_PART; j++) forecast_squares += f[j] * f[j], analysis_squares += a[j] * a[j];
      }
    }
    if (writing) break;
    const kairos_real before = row_sum(row, forecast_squares), after = row_sum(row, analysis_squares);
    for (size_t lane = 0; lane * sizeof(double) < sizeof scale; lane++) {
      const double forecast = ((const double *)&before)[lane], analysis = ((const double *)&after)[lane];
      if (analysis > 0 && kairos_is_finite(forecast) && (forecast > analysis || !relaxation->rtps_only_widens))
        ((double *)&scale)[lane] *= 1 + rtps * (sqrt(forecast / analysis) - 1);
    }
  }
}

#endif
