# What atmospheres share. A model's preset defines pressure, and whichever of these its files do not call by CF's names.
Ensemble:
  Model: CF
  Mask: None
Localization:
  Vertical Coordinate: Pressure
Proposal:
  RTPS: 0.9
  Vertical Cutoff: 1
Vectors:
  wind: {X: x_wind, Y: y_wind}
Derived:
  surface_pressure:
    Formula: [surface_pressure, surface_air_pressure]
    Units: Pa
  surface_height:
    Formula: surface_altitude
    Units: m
  air_temperature:
    Formula: [air_temperature, air_potential_temperature * (pressure / 1e5)^(2/7)]
    Units: K
    Observed As: [airTemperature, RADIOSONDE_TEMPERATURE, DROPSONDE_TEMPERATURE, AIRCRAFT_TEMPERATURE, ACARS_TEMPERATURE,
                  AIRS_TEMPERATURE, SAT_TEMPERATURE]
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
                  ACARS_RELATIVE_HUMIDITY]
  eastward_wind:
    Formula: [eastward_wind, wind_east]
    Units: m/s
    Observed As: [windEastward, RADIOSONDE_U_WIND_COMPONENT, DROPSONDE_U_WIND_COMPONENT, AIRCRAFT_U_WIND_COMPONENT,
                  ACARS_U_WIND_COMPONENT, SAT_U_WIND_COMPONENT, PROFILER_U_WIND_COMPONENT]
  northward_wind:
    Formula: [northward_wind, wind_north]
    Units: m/s
    Observed As: [windNorthward, RADIOSONDE_V_WIND_COMPONENT, DROPSONDE_V_WIND_COMPONENT, AIRCRAFT_V_WIND_COMPONENT,
                  ACARS_V_WIND_COMPONENT, SAT_V_WIND_COMPONENT, PROFILER_V_WIND_COMPONENT]

  station_rise:  # above the model's ground; 0 for a file that has no heights
    Formula: known(observation_height - surface_height, 0)
    Units: m
  lowest_virtual_temperature:
    Formula: [bottom(virtual_temperature), bottom(air_temperature)]
    Units: K
  surface_air_pressure:  # at the station, through air that cools by 6.5 K/km
    Formula:
      - surface_pressure * exp(-9.81 * station_rise / (287 * (lowest_virtual_temperature - 0.00325 * station_rise)))
      - surface_pressure
    Units: Pa
    Observed As: [stationPressure, surfacePressure, RADIOSONDE_SURFACE_PRESSURE, DROPSONDE_SURFACE_PRESSURE,
                  LAND_SFC_PRESSURE, MARINE_SFC_PRESSURE, METAR_SURFACE_PRESSURE]
  air_temperature_at_2m:
    Formula: bottom(air_temperature)
    Units: K
    Observed As: [airTemperatureAt2M, LAND_SFC_TEMPERATURE, MARINE_SFC_TEMPERATURE, METAR_TEMPERATURE_2_METER]
  specific_humidity_at_2m:
    Formula: bottom(specific_humidity)
    Units: kg/kg
    Observed As: [specificHumidityAt2M, LAND_SFC_SPECIFIC_HUMIDITY, MARINE_SFC_SPECIFIC_HUMIDITY,
                  METAR_SPECIFIC_HUMIDITY_2_METER]
  eastward_wind_at_10m:
    Formula: [wind_at_10m_east, bottom(eastward_wind)]
    Units: m/s
    Observed As: [windEastwardAt10M, LAND_SFC_U_WIND_COMPONENT, MARINE_SFC_U_WIND_COMPONENT, METAR_U_10_METER_WIND]
  northward_wind_at_10m:
    Formula: [wind_at_10m_north, bottom(northward_wind)]
    Units: m/s
    Observed As: [windNorthwardAt10M, LAND_SFC_V_WIND_COMPONENT, MARINE_SFC_V_WIND_COMPONENT, METAR_V_10_METER_WIND]
