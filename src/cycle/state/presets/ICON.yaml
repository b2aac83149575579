# ICON's atmosphere: output and first-guess files, and restarts that are a single file. A restart holds the present time
# level alone, as NAME.TL1 or NAME.TL2. The axis called height only numbers the levels, from the top.
Ensemble:
  Model: Atmosphere
  Coordinates: [clon|elon, clat|elat]
  Connectivity: cells_of_vertex
  Time: tc_startdate
Proposal:
  Recognized By: ["clon, clat, ncells, height", "CDI_grid_type=unstructured, ncells, height",
                  "long_name=generalized_height, height", "theta_v.TL1, rho.TL1", "theta_v.TL2, rho.TL2"]
  Variables: [temp|ta|theta_v|theta_v.TL1|theta_v.TL2, pres|pfull|rho|rho.TL1|rho.TL2, u|ua|vn|vn.TL1|vn.TL2, v|va,
              w|w.TL1|w.TL2, qv|hus|qv.TL1|qv.TL2, pres_sfc|ps]
Derived:
  density: {Formula: [rho, rho.TL1, rho.TL2]}
  virtual_theta: {Formula: [theta_v, theta_v.TL1, theta_v.TL2]}
  specific_humidity: {Formula: [qv, hus, qv.TL1, qv.TL2]}
  moist_factor: {Formula: [1 + 0.6078 * specific_humidity, "1"]}
  pressure:
    Formula: [pres, pfull, density * 287.04 * temp * moist_factor, 1e5 * (287.04 * density * virtual_theta / 1e5)^1.4,
              plev]
    Units: Pa
  exner_function: {Formula: (pressure / 1e5)^(2/7)}
  height: {Formula: [z_mc, zg, z_ifc, alt], Units: m}
  surface_pressure: {Formula: [pres_sfc, ps]}
  surface_height: {Formula: [topography_c, last(z_ifc)]}
  air_temperature: {Formula: [temp, ta, virtual_theta * exner_function / moist_factor]}
  eastward_wind: {Formula: [u, ua]}
  northward_wind: {Formula: [v, va]}
  upward_air_velocity: {Formula: [w, w.TL1, w.TL2]}
  air_temperature_at_2m: {Formula: [t_2m, tas, bottom(air_temperature)]}
  specific_humidity_at_2m: {Formula: [qv_2m, bottom(specific_humidity)]}
  eastward_wind_at_10m: {Formula: [u_10m, uas, bottom(eastward_wind)]}
  northward_wind_at_10m: {Formula: [v_10m, vas, bottom(northward_wind)]}
Variables:
  # The model starts from these, and not from the temperature, the pressure and the winds at the cells' centres.
  theta_v: {Follows: air_temperature * moist_factor / exner_function}
  rho: {Follows: pressure / (287.04 * air_temperature * moist_factor)}
  vn: {Follows: u * zonal_normal_primal_edge + v * meridional_normal_primal_edge}
  exner: {Follows: exner_function}
  exner.TL1: {Follows: exner_function}
  exner.TL2: {Follows: exner_function}
  exner_pr: {Follows: exner_function}  # of the step before, from which the model extrapolates
Quantities:
  model amount:  # water, turbulence and mass
    Recognized By: ["q[vcirsgh]", "q[vcirsgh].TL?", "qn[cirsgh]", "qn[cirsgh].TL?", hus, "cl[wi]", tke, "tke.TL?", rho,
                    "rho.TL?", w_so, w_snow, h_snow]
    Lower Bound: 0
