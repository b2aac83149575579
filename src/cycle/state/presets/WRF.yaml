# WRF-ARW: wrfinput, wrfout and wrfrst files. A restart holds two time levels, NAME_1 and NAME_2.
Ensemble:
  Model: Atmosphere
  Coordinates: [XLONG|XLONG_U|XLONG_V, XLAT|XLAT_U|XLAT_V]
  Time: Times
Proposal:
  Recognized By: ["TITLE=*WRF*, PB", "PB, PHB", "PB, bottom_top"]
  Variables: [T|T_2|THM|THM_2, U|U_2, V|V_2, W|W_2, PH|PH_2, MU|MU_2, QVAPOR]
Vectors:
  wind: {X: [U, U_2], Y: [V, V_2]}
  wind_at_10m: {X: U10, Y: V10}
Derived:
  pressure: {Formula: P + PB, Units: Pa}
  height: {Formula: [(PH + PHB) / 9.81, (PH_2 + PHB) / 9.81], Units: m}
  surface_pressure: {Formula: PSFC}
  surface_height: {Formula: [HGT, first(height)]}
  upward_air_velocity: {Formula: [W, W_2]}
  humidity_mixing_ratio: {Formula: QVAPOR}
  moist_factor: {Formula: [1 + USE_THETA_M * QVAPOR * 461.6 / 287, "1"]}
  air_potential_temperature:
    Formula: [T + 300, T_2 + 300, (THM + 300) / moist_factor, (THM_2 + 300) / moist_factor]
  air_temperature_at_2m: {Formula: [T2, bottom(air_temperature)]}
  specific_humidity_at_2m: {Formula: [Q2 / (1 + Q2), bottom(specific_humidity)]}
Variables:
  # Version 4 starts from THM, and computes T from that.
  THM: {Follows: (T + 300) * moist_factor}
  THM_2: {Follows: (T + 300) * moist_factor}
  THM_1: {Follows: [THM_2, (T + 300) * moist_factor]}
  T: {Follows: [(THM + 300) / moist_factor, (THM_2 + 300) / moist_factor]}
  T_1: {Follows: T_2}
  U_1: {Follows: U_2}
  V_1: {Follows: V_2}
  W_1: {Follows: W_2}
  PH_1: {Follows: PH_2}
  MU_1: {Follows: MU_2}
  QVAPOR: {Lower Bound: 0}
  QCLOUD: {Lower Bound: 0}
  QRAIN: {Lower Bound: 0}
  QICE: {Lower Bound: 0}
  QSNOW: {Lower Bound: 0}
  QGRAUP: {Lower Bound: 0}
Quantities:
  model amount:  # the other species, their numbers, turbulence and the land
    Recognized By: [QHAIL, "QICE[23]", "QN[CDRISGHW]*", QIR, QIB, QVGRAUPEL, QVHAIL, TKE, "TKE_[12]", TKE_PBL, QKE,
                    CLDFRA, SMOIS, SH2O, SNOW, SNOWH, CANWAT, RAINC, RAINNC]
    Lower Bound: 0
