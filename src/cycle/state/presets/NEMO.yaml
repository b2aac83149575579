# NEMO's restart and history files, with mesh_mask.nc as the grid file. Under TEOS-10 they hold the conservative
# temperature and the absolute salinity. Where neither neos nor their names say so, the user sets teos10 to 1.
Ensemble:
  Model: Ocean
  Coordinates: [glamt|nav_lon, gphit|nav_lat]
  Mask: tmask
  Time: adatrj
Proposal:
  Recognized By: ["tn, sn, sshn", "tn, nav_lon", "nav_lon, time_counter, deptht", "nav_lon, time_counter, depthu", "glamt, tmask"]
  Variables: [tn, sn, un, vn, sshn, toce, soce, toce_con, soce_abs, uoce, voce, ssh, thetao, so, bigthetao, uo, vo, zos,
              votemper, vosaline, vozocrtx, vomecrty, sossheig]
Vectors:
  current: {X: [un, uoce, uo, vozocrtx], Y: [vn, voce, vo, vomecrty]}
Derived:
  depth: {Formula: [gdept_0, deptht, depthu, depthv, gdept_1d, nav_lev], Units: m}
  floor_depth:  # the levels down to the last wet one, including those in an ice shelf
    Formula: column_sum(e3t_0 * (running_sum(tmask) < column_sum(tmask)))
    Units: m
  teos10: {Formula: neos == -1}
  stored_temperature: {Formula: [tn, toce, thetao, votemper]}
  stored_salinity: {Formula: [sn, soce, so, vosaline]}
  conservative_temperature:
    Formula: [sea_water_conservative_temperature, toce_con, bigthetao, "teos10 ? stored_temperature : 0"]
  absolute_salinity: {Formula: [sea_water_absolute_salinity, soce_abs]}
  excess_salinity: {Formula: [absolute_salinity - 35, stored_salinity - 35, "0.165"]}
  sea_water_potential_temperature:
    Formula: ["teos10 ? potential_from_conservative : stored_temperature", potential_from_conservative,
              tn, toce, thetao, votemper]
  sea_water_practical_salinity:
    Formula: ["stored_salinity * (teos10 ? 35 / 35.16504 : 1)", absolute_salinity * 35 / 35.16504,
              sn, soce, so, vosaline]
  sea_surface_temperature: {Formula: first(sea_water_potential_temperature)}  # masked under an ice shelf
  sea_surface_salinity: {Formula: first(sea_water_practical_salinity)}
  mean_u: {Formula: column_sum(un * e3u_0) / column_sum(umask * e3u_0)}
  mean_v: {Formula: column_sum(vn * e3v_0) / column_sum(vmask * e3v_0)}
  sea_surface_height_above_geoid: {Formula: [sshn, ssh, zos, sossheig]}
Variables:
  # A leapfrog restart holds the step before too.
  tb: {Follows: tn}
  sb: {Follows: sn, Lower Bound: 0.001}
  sshb: {Follows: sshn}
  ub: {Follows: un, Coordinates: [glamu, gphiu], Mask: umask}
  vb: {Follows: vn, Coordinates: [glamv, gphiv], Mask: vmask}
  # Up to version 4.0 the model reads the layers' thicknesses, and never again computes them from the sea level.
  e3t_n: {Follows: sshn * e3t_n / column_sum(e3t_n)}
  e3t_b: {Follows: sshn * e3t_b / column_sum(e3t_b)}
  # A Runge-Kutta restart holds the next step's sea level, and the depth-mean currents.
  ssha: {Follows: sshn}
  uu_n: {Follows: mean_u, Coordinates: [glamu, gphiu], Mask: umask}
  vv_n: {Follows: mean_v, Coordinates: [glamv, gphiv], Mask: vmask}
  # The barotropic solver keeps its last transports, and perhaps its last two steps.
  ub2_b: {Follows: column_sum(un * e3u_0), Coordinates: [glamu, gphiu], Mask: umask}
  vb2_b: {Follows: column_sum(vn * e3v_0), Coordinates: [glamv, gphiv], Mask: vmask}
  sshb_e: {Follows: sshn}
  sshbb_e: {Follows: sshn}
  ub_e: {Follows: mean_u, Coordinates: [glamu, gphiu], Mask: umask}
  ubb_e: {Follows: mean_u, Coordinates: [glamu, gphiu], Mask: umask}
  vb_e: {Follows: mean_v, Coordinates: [glamv, gphiv], Mask: vmask}
  vbb_e: {Follows: mean_v, Coordinates: [glamv, gphiv], Mask: vmask}
  # A restart's nav_lon is that of the T points, and a history file's that of its own.
  un: {Coordinates: [glamu, gphiu], Mask: umask}
  vn: {Coordinates: [glamv, gphiv], Mask: vmask}
  uoce: {Coordinates: [glamu|nav_lon, gphiu|nav_lat], Mask: umask}
  uo: {Coordinates: [glamu|nav_lon, gphiu|nav_lat], Mask: umask}
  vozocrtx: {Coordinates: [glamu|nav_lon, gphiu|nav_lat], Mask: umask}
  voce: {Coordinates: [glamv|nav_lon, gphiv|nav_lat], Mask: vmask}
  vo: {Coordinates: [glamv|nav_lon, gphiv|nav_lat], Mask: vmask}
  vomecrty: {Coordinates: [glamv|nav_lon, gphiv|nav_lat], Mask: vmask}
  e3u_0: {Coordinates: [glamu, gphiu]}
  umask: {Coordinates: [glamu, gphiu]}
  e3v_0: {Coordinates: [glamv, gphiv]}
  vmask: {Coordinates: [glamv, gphiv]}
  sn: {Lower Bound: 0.001}  # the model stops at 0
  soce_abs: {Lower Bound: 0}
  soce: {Lower Bound: 0}
  so: {Lower Bound: 0}
  vosaline: {Lower Bound: 0}
Quantities:
  model amount:  # turbulence, passive tracers and ice
    Recognized By: [en, avt_k, avm_k, dissl, hmxl_n, "TR[NB]?*", a_i, v_i, v_s, sv_i, oa_i, a_ip, v_ip]
    Lower Bound: 0
