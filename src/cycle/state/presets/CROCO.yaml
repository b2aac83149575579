# CROCO's files differ from ROMS' only in ways that its preset allows for.
Ensemble:
  Model: ROMS
Proposal:
  Recognized By: ["type=CROCO*, s_rho, xi_rho", "Cs_rho, s_rho, xi_rho"]
