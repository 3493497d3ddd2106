"""What every model shares: counts, calibration, decisions and the compile policy."""
