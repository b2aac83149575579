# CAM's initial and history files, with finite volumes or spectral elements. The former starts from US and VS.
Ensemble:
  Model: Atmosphere
Proposal:
  Recognized By: ["hyam, hybm, PS", "source=CAM", "B_var=hybm"]
  Variables: [T, U, V, US, VS, Q, PS]
Derived:
  pressure: {Formula: [hyam * P0 + hybm * PS, hyam * 1e5 + hybm * PS], Units: Pa}
  height: {Formula: Z3, Units: m}
  surface_pressure: {Formula: PS}
  surface_height: {Formula: PHIS / 9.80616}
  air_temperature: {Formula: T}
  specific_humidity: {Formula: Q}
  specific_humidity_at_2m: {Formula: [QREFHT, bottom(specific_humidity)]}
  eastward_wind: {Formula: [U, US]}
  northward_wind: {Formula: [V, VS]}
  air_temperature_at_2m: {Formula: [TREFHT, bottom(air_temperature)]}
Variables:
  Q: {Lower Bound: 0}
  CLDLIQ: {Lower Bound: 0}
  CLDICE: {Lower Bound: 0}
Quantities:
  model amount:  # microphysics, aerosols and gases
    Recognized By: [NUMLIQ, NUMICE, NUMRAI, NUMSNO, NUMGRA, RAINQM, SNOWQM, GRAUQM, "*_a[1-5]", "*_c[1-5]", O3, CO, CO2,
                    CH4, N2O, NO, NO2, SO2, DMS, H2O2, H2SO4, SOAG, "CFC1[12]"]
    Lower Bound: 0
