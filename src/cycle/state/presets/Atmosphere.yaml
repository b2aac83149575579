# What atmospheres share. A model's preset defines pressure, and whichever of these its files do not call by CF's names.
Ensemble:
  Model: CF
  Mask: None
Localization:
  Vertical Coordinate: Pressure
Observations:
  Max Elevation Difference: 400
  Metadata: [beamAzimuthAngle, beamTiltAngle, azimuth, tilt]
Proposal:
  Recognized By: [standard_name=air_*temperature, standard_name=*ward_wind, "standard_name=?_wind",
                  standard_name=specific_humidity, standard_name=surface_air_pressure]
  RTPS: 0.9
  Vertical Cutoff: 1
Vectors:
  wind: {X: x_wind, Y: y_wind}
Derived:
  surface_pressure:
    Formula: [surface_pressure, surface_air_pressure]
    Units: Pa
  surface_height:
    Formula: [surface_altitude, surface_geopotential / 9.80665]
    Units: m
  air_temperature:
    Formula: [air_temperature, air_potential_temperature * (pressure / 1e5)^(2/7)]
    Units: K
    Observed As: [airTemperature, RADIOSONDE_TEMPERATURE, DROPSONDE_TEMPERATURE, AIRCRAFT_TEMPERATURE, ACARS_TEMPERATURE,
                  AIREP_TEMPERATURE, AMDAR_TEMPERATURE, PILOT_TEMPERATURE, AIRS_TEMPERATURE, ATOV_TEMPERATURE,
                  SAT_TEMPERATURE]
  air_potential_temperature:
    Formula: [air_potential_temperature, air_temperature / (pressure / 1e5)^(2/7)]
    Units: K
    Observed As: potentialTemperature
  specific_humidity:
    Formula: [specific_humidity, humidity_mixing_ratio / (1 + humidity_mixing_ratio)]
    Units: kg/kg
    Observed As: [specificHumidity, RADIOSONDE_SPECIFIC_HUMIDITY, DROPSONDE_SPECIFIC_HUMIDITY, AIRCRAFT_SPECIFIC_HUMIDITY,
                  ACARS_SPECIFIC_HUMIDITY, AIRS_SPECIFIC_HUMIDITY]
  virtual_temperature:
    Formula: air_temperature * (1 + 0.608 * specific_humidity)
    Units: K
    Observed As: virtualTemperature
  relative_humidity:  # over water, with Bolton's (1980) saturation pressure
    Formula:
      - relative_humidity
      - specific_humidity * pressure / (0.622 + 0.378 * specific_humidity)
        / (611.2 * exp(17.67 * (air_temperature - 273.15) / (air_temperature - 29.65)))
    Units: "1"
    Observed As: [relativeHumidity, RADIOSONDE_RELATIVE_HUMIDITY, DROPSONDE_RELATIVE_HUMIDITY, AIRCRAFT_RELATIVE_HUMIDITY,
                  ACARS_RELATIVE_HUMIDITY, AIRS_RELATIVE_HUMIDITY]
  eastward_wind:
    Formula: [eastward_wind, wind_east]
    Units: m/s
    Observed As: [windEastward, RADIOSONDE_U_WIND_COMPONENT, DROPSONDE_U_WIND_COMPONENT, AIRCRAFT_U_WIND_COMPONENT,
                  ACARS_U_WIND_COMPONENT, SAT_U_WIND_COMPONENT, PROFILER_U_WIND_COMPONENT, AIREP_U_WIND_COMPONENT,
                  AMDAR_U_WIND_COMPONENT, PILOT_U_WIND_COMPONENT, VADWND_U_WIND_COMPONENT]
  northward_wind:
    Formula: [northward_wind, wind_north]
    Units: m/s
    Observed As: [windNorthward, RADIOSONDE_V_WIND_COMPONENT, DROPSONDE_V_WIND_COMPONENT, AIRCRAFT_V_WIND_COMPONENT,
                  ACARS_V_WIND_COMPONENT, SAT_V_WIND_COMPONENT, PROFILER_V_WIND_COMPONENT, AIREP_V_WIND_COMPONENT,
                  AMDAR_V_WIND_COMPONENT, PILOT_V_WIND_COMPONENT, VADWND_V_WIND_COMPONENT]
  wind_speed:
    Formula: [wind_speed, sqrt(eastward_wind^2 + northward_wind^2)]
    Units: m/s
    Observed As: windSpeed

  # A Doppler radar's beam, clockwise from the north and above the horizon. JEDI's cosAzimuthCosTilt and its like are not
  # used, since one of its operators measures that azimuth from the north and another from the east.
  beam_azimuth: {Formula: [beamAzimuthAngle, azimuth], Units: degree}
  beam_tilt: {Formula: [beamTiltAngle, tilt], Units: degree}
  upward_air_velocity: {Formula: upward_air_velocity, Units: m/s}
  level_radial_wind:
    Formula: (eastward_wind * sin(beam_azimuth * _pi / 180) + northward_wind * cos(beam_azimuth * _pi / 180))
      * cos(beam_tilt * _pi / 180)
  radial_wind:  # away from the radar, without the fall speed of the precipitation
    Formula: [level_radial_wind + upward_air_velocity * sin(beam_tilt * _pi / 180), level_radial_wind]
    Units: m/s
    Observed As: [radialVelocity, DOPPLER_RADIAL_VELOCITY, radial_velocity_of_scatterers_away_from_instrument]

  refractivity:  # in N-units, by Smith and Weintraub (1953)
    Formula: 0.776 * pressure / air_temperature
      + 3730 * specific_humidity * pressure / (0.622 + 0.378 * specific_humidity) / air_temperature^2
    Observed As: [atmosphericRefractivity, GPSRO_REFRACTIVITY]

  # At the model's own ground. "At Station" moves each to a station's elevation, through air that cools by 6.5 K/km.
  station_rise:
    Formula: observation_height - surface_height
    Units: m
  lowest_virtual_temperature:
    Formula: [bottom(virtual_temperature), bottom(air_temperature), air_temperature_at_2m]
    Units: K
  surface_air_pressure:
    Formula: surface_pressure
    At Station: surface_air_pressure
      * exp(-9.81 * station_rise / (287 * (lowest_virtual_temperature - 0.00325 * station_rise)))
    Units: Pa
    Observed As: [stationPressure, surfacePressure, SURFACE_PRESSURE, RADIOSONDE_SURFACE_PRESSURE,
                  DROPSONDE_SURFACE_PRESSURE, LAND_SFC_PRESSURE, MARINE_SFC_PRESSURE, METAR_SURFACE_PRESSURE,
                  SYNOP_SURFACE_PRESSURE, SHIP_SURFACE_PRESSURE, BUOY_SURFACE_PRESSURE]
  air_temperature_at_2m:
    Formula: [t2m, tas, bottom(air_temperature)]
    At Station: air_temperature_at_2m - 0.0065 * station_rise
    Units: K
    Observed As: [airTemperatureAt2M, LAND_SFC_TEMPERATURE, MARINE_SFC_TEMPERATURE, METAR_TEMPERATURE_2_METER,
                  SYNOP_TEMPERATURE, SHIP_TEMPERATURE, BUOY_TEMPERATURE, TEMPERATURE_2M]
  specific_humidity_at_2m:
    Formula: [huss, bottom(specific_humidity)]
    At Station: specific_humidity_at_2m
    Units: kg/kg
    Observed As: [specificHumidityAt2M, LAND_SFC_SPECIFIC_HUMIDITY, MARINE_SFC_SPECIFIC_HUMIDITY,
                  METAR_SPECIFIC_HUMIDITY_2_METER, SYNOP_SPECIFIC_HUMIDITY, SPECIFIC_HUMIDITY_2M]
  virtual_temperature_at_2m:
    Formula: air_temperature_at_2m * (1 + 0.608 * specific_humidity_at_2m)
    At Station: virtual_temperature_at_2m - 0.0065 * station_rise
    Units: K
    Observed As: virtualTemperatureAt2M
  relative_humidity_at_2m:
    Formula:
      - hurs
      - specific_humidity_at_2m * surface_pressure / (0.622 + 0.378 * specific_humidity_at_2m)
        / (611.2 * exp(17.67 * (air_temperature_at_2m - 273.15) / (air_temperature_at_2m - 29.65)))
      - bottom(relative_humidity)
    At Station: relative_humidity_at_2m
    Units: "1"
    Observed As: [relativeHumidityAt2M, LAND_SFC_RELATIVE_HUMIDITY, MARINE_SFC_RELATIVE_HUMIDITY,
                  METAR_RELATIVE_HUMIDITY_2_METER, MESONET_RELATIVE_HUMIDITY]
  eastward_wind_at_10m:
    Formula: [wind_at_10m_east, u10, uas, bottom(eastward_wind)]
    At Station: eastward_wind_at_10m
    Units: m/s
    Observed As: [windEastwardAt10M, LAND_SFC_U_WIND_COMPONENT, MARINE_SFC_U_WIND_COMPONENT, METAR_U_10_METER_WIND,
                  SYNOP_U_WIND_COMPONENT, SHIP_U_WIND_COMPONENT, BUOY_U_WIND_COMPONENT, QKSWND_U_WIND_COMPONENT,
                  U_WIND_10M]
  northward_wind_at_10m:
    Formula: [wind_at_10m_north, v10, vas, bottom(northward_wind)]
    At Station: northward_wind_at_10m
    Units: m/s
    Observed As: [windNorthwardAt10M, LAND_SFC_V_WIND_COMPONENT, MARINE_SFC_V_WIND_COMPONENT, METAR_V_10_METER_WIND,
                  SYNOP_V_WIND_COMPONENT, SHIP_V_WIND_COMPONENT, BUOY_V_WIND_COMPONENT, QKSWND_V_WIND_COMPONENT,
                  V_WIND_10M]
  wind_speed_at_10m:
    Formula: sqrt(eastward_wind_at_10m^2 + northward_wind_at_10m^2)
    At Station: wind_speed_at_10m
    Units: m/s
    Observed As: windSpeedAt10M
