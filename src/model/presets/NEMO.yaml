# NEMO's restart and history files, with mesh_mask.nc as the grid file. Under TEOS-10 they hold the conservative
# temperature and the absolute salinity. A restart says so by neos = -1, and a history file by its standard names.
Ensemble:
  Model: Ocean
  Coordinates: [glamt|nav_lon, gphit|nav_lat]
  Mask: tmask
  Time: adatrj
Proposal:
  Recognized By: ["tn, sn, sshn", "tn, nav_lon", "nav_lon, time_counter, deptht", "nav_lon, time_counter, depthu", "glamt, tmask"]
  Variables: [tn, sn, un, vn, sshn, toce, soce, uoce, voce, ssh, thetao, so, uo, vo, zos, votemper, vosaline, vozocrtx,
              vomecrty, sossheig]
Vectors:
  current: {X: [un, uoce, uo, vozocrtx], Y: [vn, voce, vo, vomecrty]}
Derived:
  depth: {Formula: [gdept_0, deptht, depthu, depthv, gdept_1d, nav_lev], Units: m}
  floor_depth: {Formula: column_sum(e3t_0 * tmask), Units: m}
  conservative_temperature: {Formula: [sea_water_conservative_temperature, tn]}
  excess_salinity: {Formula: [sea_water_absolute_salinity - 35, sn - 35, "0.165"]}
  sea_water_potential_temperature:
    Formula: ["neos == -1 ? potential_from_conservative : tn", tn, potential_from_conservative, toce, thetao, votemper]
  sea_water_practical_salinity:
    Formula: ["neos == -1 ? sn * 35 / 35.16504 : sn", sn, sea_water_absolute_salinity * 35 / 35.16504, soce, so, vosaline]
  sea_surface_height_above_geoid: {Formula: [sshn, ssh, zos, sossheig]}
Variables:
  # A leapfrog restart holds the step before too, and a Runge-Kutta one the depth-mean currents.
  tb: {Follows: tn}
  sb: {Follows: sn, Lower Bound: 0}
  sshb: {Follows: sshn}
  ub: {Follows: un, Coordinates: [glamu, gphiu], Mask: umask}
  vb: {Follows: vn, Coordinates: [glamv, gphiv], Mask: vmask}
  uu_n: {Follows: column_sum(un * e3u_0) / column_sum(umask * e3u_0), Coordinates: [glamu, gphiu], Mask: umask}
  vv_n: {Follows: column_sum(vn * e3v_0) / column_sum(vmask * e3v_0), Coordinates: [glamv, gphiv], Mask: vmask}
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
  sn: {Lower Bound: 0}
  soce: {Lower Bound: 0}
  so: {Lower Bound: 0}
  vosaline: {Lower Bound: 0}
