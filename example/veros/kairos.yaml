# The settings of the Veros example. Kairos recognises an ocean by the standard names of its fields.
Kairos:
  Localization:
    Cutoff: 900  # km
    Vertical Cutoff: 1500  # m
  Inflation:
    RTPS: 0.5
