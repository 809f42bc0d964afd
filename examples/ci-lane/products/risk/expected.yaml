plan: +6 ~0 -0
# The workspace file scripts this failure.
builds: {fluid towers.risk rank: FAILED}
