"""These declare quality monitors, which three generations of the API share. No metric is ever computed."""
