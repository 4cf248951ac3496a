"""An invented incident, for `obsmem demo`."""
