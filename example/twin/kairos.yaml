# The configuration of the twin experiment. `twin make DIR` writes the files that it names.
Kairos:
  Ensemble:
    Files: [forecast.nc]
    Variables: [temperature]
  Observations:
    Files: [observations.csv]
  Localization:
    Cutoff: 3000  # km
  Inflation:
    RTPS: 0.3
  Output:
    Directory: analysis
