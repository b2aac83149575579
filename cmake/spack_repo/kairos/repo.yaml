repo:
  namespace: kairos
  api: v2.0
