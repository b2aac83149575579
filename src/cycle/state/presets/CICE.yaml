# CICE's restarts, with a history or grid file as the grid file. The model stops on ice or snow that has no enthalpy,
# on areas that sum to more than 1, and on thicknesses that do not grow from each category to the next.
Ensemble:
  Model: CF
  Coordinates: [TLON|tlon, TLAT|tlat]
  Mask: tmask|kmt
  Time: [myear mmonth mday msec, nyr month mday sec]
Proposal:
  Recognized By: [aicen]
  Variables: [aicen, vicen, vsnon]
Vectors:
  drift: {X: uvel, Y: vvel}
Derived:
  holds_ice: {Formula: [aicen > 0 && vicen > 0 && qice001 != 0, aicen > 0 && vicen > 0, aicen > 0]}
  holds_snow: {Formula: [holds_ice && qsno001 < 0, holds_ice]}
  sea_ice_area_fraction:
    Formula: [column_sum(aicen), aice]
    Units: "1"
    Observed As: [seaIceFraction, SAT_SEAICE_AGREG_CONCENTR]
  sea_ice_thickness:
    Formula: "column_sum(aicen) > 0 ? column_sum(vicen) / column_sum(aicen) : 0"
    Units: m
    Observed As: [iceThickness, SAT_SEAICE_AGREG_THICKNESS]
  eastward_sea_ice_velocity: {Formula: drift_east, Units: m/s}
  northward_sea_ice_velocity: {Formula: drift_north, Units: m/s}
Variables:
  aicen: {Units: "1", Lower Bound: 0, Sum At Most: 1, Scaled Alike: [vicen, vsnon], Only Where: holds_ice}
  vicen: {Units: m, Lower Bound: 0, In Proportion To: aicen, Only Where: holds_ice}
  vsnon: {Units: m, Lower Bound: 0, In Proportion To: aicen, Only Where: holds_snow}
  qice001: {Units: J/m3}
  qsno001: {Units: J/m3}
  Tsfcn: {Upper Bound: 0}
  uvel: {Coordinates: [ULON|ulon, ULAT|ulat]}
  vvel: {Coordinates: [ULON|ulon, ULAT|ulat]}
Quantities:
  # All of these are 0 in an empty category, which is no sign that a member has blown up.
  ice area: {Recognized By: aicen, Units: "1", Largest Event: 2}
  ice volume: {Recognized By: [vicen, vsnon], Units: m, Largest Event: 30}
  enthalpy: {Recognized By: [qice001, qsno001], Units: J/m3, Largest Event: 1e9}
  model amount:  # the ice's tracers
    Recognized By: ["sice[0-9]*", iage, FY, alvl, vlvl, apnd, hpnd, ipnd, ffrac, "fsd[0-9]*", "aero[si]*",
                    "smice[0-9]*", "smliq[0-9]*", "rsnw[0-9]*"]
    Lower Bound: 0
