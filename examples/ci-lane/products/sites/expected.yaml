plan: +5 ~0 -0
builds: {}
